from study.workflows.job import planned
from study.workflows.job_inputs import read_inputs, write_inputs


def test_a_jobs_folder_holds_the_whole_plans_and_their_faces_once(folder):
    plans, design = planned("small.yaml", ["compare.methods=[trial_methods:Veiled, kim]"], compare=False)
    write_inputs(plans, design, folder / "job")
    (folder / "faces.npz").unlink()
    (folder / "trial_methods.py").unlink()
    arrived, arrived_design = read_inputs(folder / "job")
    assert arrived_design == design and len(list((folder / "job").glob("*.npz"))) == 1
    for there, here in zip(arrived, plans, strict=True):
        assert there.starts == here.starts and there.axes == here.axes
        assert there.definition() | {"config": None} == here.definition() | {"config": None}
        assert there.problem.sets is arrived[0].problem.sets
