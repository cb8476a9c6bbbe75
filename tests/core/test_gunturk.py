from dataclasses import replace

import numpy as np
import pytest

from fsr_core.camera import Camera
from fsr_core.gunturk import Cost, learn, observe
from fsr_core.interpolation import resize
from tests.scenes import as_field, blobs, camera_matrices, film

CAMERA = Camera((12, 15), 3, psf_sigma=1, psf_size=5, frames=4, jitter=2, noise=3)
TRAINING = blobs(40, CAMERA.shape)


class Literal:
    """Eqs. 24 to 28 as printed, with dense matrices, for one sequence."""

    def __init__(self, statistics, frames, motion, weight):
        phi, psi = statistics.basis.reshape(len(statistics.basis), -1).T, statistics.low_basis.T
        self.models = [psi.T @ h @ phi for h in camera_matrices(CAMERA, motion)]
        self.targets = [psi.T @ frame.ravel().astype(float) - statistics.noise_mean for frame in frames]
        self.q_inverse = np.linalg.inv(statistics.noise_covariance)
        self.lambda_inverse = np.diag(1 / statistics.variance)
        self.mean, self.weight = statistics.mean, weight
        self.start = phi.T @ resize(frames[0], CAMERA.shape, "bilinear").ravel()

    def residuals(self, a):
        return [target - g @ a for g, target in zip(self.models, self.targets, strict=True)]

    def cost(self, a):
        data = sum(r @ self.q_inverse @ r for r in self.residuals(a))
        prior = (a - self.mean) @ self.lambda_inverse @ (a - self.mean)
        return (1 - self.weight) / 2 * data + self.weight / 2 * prior

    def gradient(self, a):
        data = sum(g.T @ self.q_inverse @ r for g, r in zip(self.models, self.residuals(a), strict=True))
        return -(1 - self.weight) * data + self.weight * self.lambda_inverse @ (a - self.mean)

    def hessian(self):
        data = sum(g.T @ self.q_inverse @ g for g in self.models)
        return (1 - self.weight) * data + self.weight * self.lambda_inverse

    def descend(self, iterations):
        a = self.start
        for _ in range(iterations):
            gradient = self.gradient(a)
            a = a - gradient @ gradient / (gradient @ self.hessian() @ gradient) * gradient
        return a


def learned(camera=CAMERA, dimension=8):
    return learn(TRAINING, camera, dimension, np.random.default_rng(0))


@pytest.fixture(
    scope="module",
    params=[("shifts", 8, 0.5), ("shifts", 8, 0.0), ("shifts", 25, 0.9), ("field", 8, 0.3)],
    ids=str,
)
def problem(request):
    """The product's cost and start for a batch, and the literal problem of its last sequence."""
    kind, dimension, weight = request.param
    statistics = learned(dimension=dimension)
    frames, motion = film(CAMERA, blobs(3, CAMERA.shape, seed=1))
    if kind == "field":
        motion = as_field(motion, CAMERA, wobble=0.5)
    evidence = observe(statistics, frames, motion, CAMERA)
    return (
        Cost(statistics, evidence, weight),
        evidence.start,
        Literal(statistics, frames[-1], motion[-1], weight),
    )


def assert_close(actual, expected, share=1e-4):
    np.testing.assert_allclose(actual, expected, atol=share * np.abs(expected).max())


def test_gradient_agrees_with_finite_differences(problem):
    cost, start, literal = problem
    steps = 1e-3 * np.eye(start.shape[1])
    slopes = [(literal.cost(start[-1] + h) - literal.cost(start[-1] - h)) / 2e-3 for h in steps]
    assert_close(cost.gradient(start)[-1], slopes, 1e-3)


def test_hessian_agrees_with_finite_differences(problem):
    cost, start, literal = problem
    a, e, steps = start[-1], literal.cost, 0.1 * np.eye(start.shape[1])
    bends = [[(e(a + h + k) - e(a + h) - e(a + k) + e(a)) / 0.01 for h in steps] for k in steps]
    assert_close(cost.hessian[-1], bends)


def test_start_gradient_and_hessian_agree_with_dense_matrices(problem):
    cost, start, literal = problem
    assert_close(start[-1], literal.start)
    assert_close(cost.gradient(start + 1)[-1], literal.gradient(start[-1] + 1))
    assert_close(cost.hessian[-1], literal.hessian())


@pytest.mark.parametrize("iterations", [0, 1, 7])
def test_descent_agrees_with_dense_matrices(problem, iterations):
    cost, start, literal = problem
    assert_close(cost.descend(start, iterations)[-1], literal.descend(iterations))


def test_exact_minimiser_agrees_with_dense_matrices(problem):
    cost, start, literal = problem
    expected = -np.linalg.solve(literal.hessian(), literal.gradient(np.zeros(start.shape[1])))
    assert_close(cost.minimise(start)[-1], expected)


def test_descent_converges_to_the_exact_minimiser(problem):
    cost, start, _ = problem
    exact = cost.minimise(start)
    assert np.abs(cost.descend(start, 2) - exact).max() > 0.01
    assert_close(cost.descend(start, 5000), exact)


def test_shifts_too_spread_for_the_table_give_the_same_equations():
    statistics = learned()
    frames, motion = film(replace(CAMERA, jitter=40), blobs(8, CAMERA.shape))
    spread, alone = (
        observe(statistics, frames, motion, CAMERA),
        observe(statistics, frames[:1], motion[:1], CAMERA),
    )
    assert_close(spread.curvature[:1], alone.curvature)
    assert_close(spread.pull[:1], alone.pull)


def test_statistics_follow_the_papers_estimates():
    camera = replace(CAMERA, jitter=0, noise=0, frames=1)
    statistics = learned(camera)
    faces = TRAINING.reshape(40, -1).astype(float)
    (h,) = camera_matrices(camera, np.zeros((1, 2)))
    phi, psi = statistics.basis.reshape(8, -1).T, statistics.low_basis.T
    for basis, images in [(phi, faces), (psi, faces @ h.T)]:
        expected = np.linalg.eigh(images.T @ images)[1][:, :-9:-1]
        assert_close(np.abs(basis.T @ expected), np.eye(8))
    noise = np.rint(faces @ h.T * 255) / 255 - faces @ phi @ phi.T @ h.T
    assert_close(statistics.mean, (faces @ phi).mean(axis=0))
    assert_close(statistics.variance, (faces @ phi).var(axis=0))
    assert_close(statistics.noise_mean, psi.T @ noise.mean(axis=0), 1e-3)
    assert_close(statistics.noise_covariance, psi.T @ np.diag(noise.var(axis=0)) @ psi, 1e-3)


def test_sensor_noise_and_motion_error_enter_the_noise_model():
    def variance(**changes):
        return np.diag(learned(replace(CAMERA, **changes), 40).noise_covariance).mean()

    assert variance(noise=10) == pytest.approx((10 / 255) ** 2, rel=0.1)
    assert variance(motion_error=1) > 3 * variance()


def test_a_face_inside_the_face_space_is_recovered():
    camera = replace(CAMERA, noise=0, frames=16)
    statistics = learned(camera, 40)
    evidence = observe(statistics, *film(camera, TRAINING[:3]), camera)
    features = Cost(statistics, evidence, 0.5).minimise(evidence.start)
    assert np.abs(np.tensordot(features, statistics.basis, 1) - TRAINING[:3]).max() < 0.03


def test_the_prior_alone_gives_the_mean_face():
    statistics = learned()
    evidence = observe(statistics, *film(CAMERA, TRAINING[:2]), CAMERA)
    assert_close(Cost(statistics, evidence, 1).minimise(evidence.start), [statistics.mean] * 2)


def test_maximum_likelihood_keeps_the_start_where_the_frames_say_nothing():
    camera = replace(CAMERA, frames=1)
    statistics = learned(camera, 30)
    evidence = observe(statistics, *film(camera, blobs(2, camera.shape, seed=1)), camera)
    cost = Cost(statistics, evidence, 0)
    unseen = np.linalg.eigh(cost.hessian[0])[1][:, : 30 - 20]
    assert np.abs((cost.minimise(evidence.start) - evidence.start) @ unseen).max() < 0.1
