import pytest
from jupyter_client.manager import start_new_kernel

from tests.user import INLINE

CELL = f"""
import shutil, study
shutil.copy("trial_methods.py", "<i>.py")
study.sweep("small.yaml", "method.name=<i>:Veiled", "search.trials=3", "{INLINE}")
"""


@pytest.fixture
def kernel(home, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(home / "ipython"))
    manager, client = start_new_kernel(startup_timeout=200)
    yield client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def outputs(kernel, cell, answer=""):
    messages = []
    reply = kernel.execute_interactive(
        cell,
        timeout=300,
        output_hook=messages.append,
        allow_stdin=True,
        stdin_hook=lambda _: kernel.input(answer),
    )
    assert reply["content"]["status"] == "ok", reply["content"]
    return [(one["msg_type"], one["content"]["data"]) for one in messages if "data" in one["content"]]


def test_a_notebook_shows_progress_then_a_table_with_pictures_and_can_be_asked(kernel):
    first, *_, last, (_, result) = outputs(kernel, CELL)
    assert first[0] == "display_data" and first[1]["text/plain"].startswith("0/3")
    assert last[0] == "update_display_data" and '<progress value="3" max="3">' in last[1]["text/html"]
    page = result["text/html"]
    assert "<td>bicubic</td>" in page and "data:image/png;base64,iVBOR" in page
    assert "&lt;i&gt;:Veiled" in page and "<i>" not in page
    [(_, left)] = outputs(kernel, "study.delete('small'); len(study.studies())", answer="y")
    assert left["text/plain"] == "0"
