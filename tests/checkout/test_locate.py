"""Choosing the operator and the output folder, and refusing read-only places."""

import pytest
from projects import write

from investigator.checkout.locate import locate, new_operator_note, require_writable
from investigator.checkout.project import REPORT_NAME
from investigator.errors import InvestigatorError


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "project/ops-tensor/include/blaze/a.h")
    return tmp_path / "project"


def add_operators(root, *names):
    for name in names:
        (root / "operators" / name).mkdir(parents=True)


def refusal(function, *arguments):
    with pytest.raises(InvestigatorError) as raised:
        function(*arguments)
    return raised.value


@pytest.mark.parametrize(
    ("operators", "typed", "folder"),
    [
        ((), None, "."),
        (("mm", ".cache"), None, "operators/mm/docs/blaze"),
        (("mm", "gmm"), None, "."),
        (("mm", "gmm"), "gmm", "operators/gmm/docs/blaze"),
        (("mm", "gmm"), "operators/gmm/", "operators/gmm/docs/blaze"),
        ((), "矩阵 乘", "operators/矩阵 乘/docs/blaze"),
    ],
)
def test_the_output_folder(root, operators, typed, folder):
    add_operators(root, *operators)
    write(root / "operators/README.md")
    assert locate(root, typed).out_dir == root / folder


def test_several_operators_and_a_report_need_a_choice(root, tmp_path):
    add_operators(root, "gmm", "mm")
    write(root / "operators/mm/docs/blaze" / REPORT_NAME)
    assert "--operator gmm\n  --operator mm  (has a report)" in refusal(locate, root).message
    assert locate(root, None, tmp_path / "out").out_dir == tmp_path / "out"


def test_a_new_operator_is_told_its_similar_ones(root):
    add_operators(root, "quant_matmul", "conv")
    assert new_operator_note(locate(root, "Quant_Matmull")).endswith("Similar ones: quant_matmul.")
    assert new_operator_note(locate(root, "conv")) is None


@pytest.mark.parametrize("name", ["", "..", "../ops-tensor", "/tmp", "a/b", "a\\b", "a\nb"])
def test_an_operator_is_one_folder_name(root, name):
    assert refusal(locate, root, name).code == "bad-operator"


def test_no_checkout_gives_the_clone_command(tmp_path):
    assert "git clone --recurse-submodules https://gitcode.com/cann/ops-tensor.git" in refusal(locate, tmp_path).message
    assert refusal(locate, tmp_path / "absent").code == "no-project-root"


def test_a_run_from_inside_the_clone_gives_the_way_out(root):
    assert refusal(locate, root / "ops-tensor").message.endswith("--project-root ..")
    assert refusal(locate, root / "ops-tensor/include").message.endswith("--project-root ../..")


@pytest.mark.parametrize(
    "folder",
    [
        "ops-tensor",
        "ops-tensor/new/deeper",
        "link/out",
        "operators/mm/op_kernel/include/blaze",
        "operators/gmm/op_kernel/include/tensor_api/out",
        "ops-tensor/include/tensor_api/out",
    ],
)
def test_read_only_regions_are_refused(root, tmp_path, folder):
    add_operators(root, "mm", "gmm")
    (root / "link").symlink_to(root / "ops-tensor/include")
    (root / "ops-tensor/include/tensor_api").symlink_to(write(tmp_path / "elsewhere/tensor.h").parent)
    project = locate(root, "mm", root / folder)
    assert refusal(require_writable, project, project.out_dir).code == "read-only-region"


def test_an_operator_that_links_into_the_checkout_is_refused(root):
    (root / "operators").mkdir()
    (root / "operators/mm").symlink_to(root / "ops-tensor")
    project = locate(root)
    assert refusal(require_writable, project, project.out_dir).code == "read-only-region"


def test_a_file_in_the_folders_place_is_refused(root):
    project = locate(root, None, write(root / "file") / "out")
    assert refusal(require_writable, project, project.out_dir).code == "unwritable"
