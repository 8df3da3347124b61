"""Which file an include names."""

import pytest
from cpp import write_tree

from investigator.checkout.includes import Absent, IncludeFinder
from investigator.checkout.tree import SourceTree

SUBMODULE = {".gitmodules": '[submodule "api"]\n\tpath = include/tensor_api\n'}


@pytest.fixture
def find(tmp_path):
    def find(spelled, paths, includer="examples/a/main.cpp", include_dirs=(), **texts):
        tree = SourceTree(write_tree(tmp_path, dict.fromkeys([includer, *paths], "") | texts))
        in_test = includer.startswith("tests/")
        found = IncludeFinder(tree, include_dirs).find(includer, spelled[1:-1], spelled[0] == "<", in_test)
        return (found.kind, found.is_library) if isinstance(found, Absent) else found

    return find


def test_own_folder_comes_before_a_flag_and_a_flag_before_the_search(find):
    paths = ["examples/a/x.h", "given/x.h", "given/y.h", "examples/y.h"]
    assert find('"x.h"', paths, include_dirs=("given",)) == "examples/a/x.h"
    assert find('"y.h"', paths, include_dirs=("given",)) == "given/y.h"


def test_angle_brackets_skip_the_own_folder(find):
    assert find("<x.h>", ["examples/a/x.h", "given/x.h"], include_dirs=("given",)) == "given/x.h"


def test_flags_are_tried_in_order(find):
    assert find('"x.h"', ["one/x.h", "two/x.h"], include_dirs=("two", "one")) == "two/x.h"


def test_the_nearest_match_wins(find):
    assert (
        find('"helpers/x.h"', ["examples/common/helpers/x.h", "include/helpers/x.h"]) == "examples/common/helpers/x.h"
    )


def test_a_tie_is_unknown(find):
    assert find('"x.h"', ["examples/b/x.h", "examples/c/x.h"]) == ("ambiguous_header", False)


def test_the_whole_text_must_match_at_a_folder_boundary(find):
    paths = ["include/blaze/subblock/x.h", "include/blaze/block/y.h", "include/blaze/block/my_x.h"]
    assert find('"block/x.h"', paths) == ("missing_header", True)


@pytest.mark.parametrize("spelled", ['"../b/x.h"', '"./../b/./x.h"', '"..\\b\\x.h"', '"b//x.h"'])
def test_relative_and_windows_spellings(find, spelled):
    assert find(spelled, ["examples/b/x.h"]) == "examples/b/x.h"


def test_dot_dot_is_tried_from_an_include_root(find):
    assert find('"../common/x.h"', ["lib/common/x.h", "lib/inc/y.h"], include_dirs=("lib/inc",)) == "lib/common/x.h"


def test_nothing_outside_the_checkout_is_found(tmp_path):
    write_tree(tmp_path, {"outside.h": "", "ops-tensor/main.cpp": ""})
    finder = IncludeFinder(SourceTree(tmp_path / "ops-tensor"))
    for text in ("../outside.h", str(tmp_path / "outside.h")):
        assert isinstance(finder.find("main.cpp", text, False, False), Absent)


def test_a_stub_of_the_sdk_serves_tests_only(find):
    stub = ["tests/stubs/kernel_operator.h"]
    assert find('"kernel_operator.h"', stub) == ("sdk_header", False)
    assert find('"kernel_operator.h"', stub, "tests/ut/test.cpp") == stub[0]


def test_a_system_header_is_not_taken_for_its_namesake(find):
    assert find("<math.h>", ["include/blaze/utils/math.h"]) == ("sdk_header", False)


def test_a_header_of_an_absent_submodule_holds_no_rival(find):
    assert find('"tensor_api/tile/x.h"', [], **SUBMODULE) == ("submodule_header", False)


def test_a_missing_library_header_may_hold_a_rival_whatever_the_submodules(find):
    includer = "include/blaze/gemm/kernel/all.h"
    for spelled in ('"blaze/gemm/kernel/x.h"', '"x.h"', '"../block/x.h"', '"arch35/x.h"'):
        assert find(spelled, [], includer, **SUBMODULE) == ("missing_header", True), spelled


@pytest.mark.parametrize("text", ["util/x.h", "platform/x.h", "kernel_common.h", "acl_helpers.h"])
def test_a_header_of_the_checkout_may_be_named_like_the_sdk(find, text):
    assert find(f'"{text}"', [f"examples/common/{text}"]) == f"examples/common/{text}"
