from study.config.reading import read_config
from study.workflows.job_inputs import read_inputs, write_inputs
from study.workflows.plan import Plan
from tests.user import VEILED


def test_a_jobs_folder_holds_the_whole_plan(folder):
    plan = Plan(read_config("small.yaml", [VEILED]))
    write_inputs(plan, folder / "job")
    (folder / "faces.npz").unlink()
    (folder / "trial_methods.py").unlink()
    arrived = read_inputs(folder / "job")
    assert arrived.starts == plan.starts and arrived.axes == plan.axes
    assert arrived.definition() | {"config": None} == plan.definition() | {"config": None}
