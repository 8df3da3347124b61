"""`investigate browse`, as a real server. The last test needs Chromium and Playwright, and is skipped without them."""

import re
import shutil
import signal
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest
from lookups import MMAD, answer, ask, investigated_demo
from projects import COMMAND, snapshot

from investigator.ledger.descriptions import describe_schema
from investigator.lookup import named_queries


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = investigated_demo(tmp_path_factory.mktemp("browse") / "a b?#%")
    with (root / "ops-tensor" / MMAD).open("a") as header:
        header.write("// edited\n")
    return root


@pytest.fixture(scope="module")
def address(root, tmp_path_factory):
    before = snapshot(root)
    command = [*COMMAND, "browse", "--port", "0", "--project-root", root]
    log = tmp_path_factory.mktemp("log") / "stderr"
    with log.open("w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline() or log.read_text())[0]
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert "Traceback" not in log.read_text()
    assert snapshot(root) == before


def get(url, headers=None, **parameters):
    return httpx.get(url, params=parameters, headers=headers, trust_env=False, timeout=30)


def test_it_serves_loopback_under_its_own_name_only(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert get(address, {"Host": "localhost"}).status_code == 200
    assert get(address, {"Host": "elsewhere.invalid"}).status_code == 403


def test_the_first_page_lists_the_queries_and_says_that_the_source_has_changed(address):
    page = get(address).text
    assert "The source has changed" in page
    assert [query.name for query in named_queries() if f"/ledger/query_{query.name}" not in page] == []


def test_every_table_and_query_has_a_page_of_its_own(address):
    for name in [*describe_schema(), *(f"query_{query.name}" for query in named_queries())]:
        assert get(f"{address}/{name}").status_code == 200, name


def test_a_query_answers_as_the_command_does(address, root):
    rows = get(f"{address}/query_field_readers.json", field="baseM", _shape="array").json()
    assert rows == answer(root, "query", "field_readers", "baseM")


def test_nothing_can_write(address, root):
    for statement in (f"VACUUM INTO '{root / 'copy.db'}'", "WITH x AS (SELECT 1) DELETE FROM evidence"):
        assert get(f"{address}.json", sql=statement).status_code == 400
    assert get(f"{address}.json", sql="SELECT count(*) FROM evidence").json()["rows"][0][0] > 0


def test_a_port_in_use_is_an_error(address, root):
    assert "--port 0" in ask(root, "browse", "--port", urlsplit(address).port, status=2).stderr


def test_in_a_real_browser(address):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        page.get_by_role("link", name="Who reads this field?").click()
        page.fill("input[name=field]", "mL0")
        page.fill("input[name=candidate]", "matmul_kernel")
        page.get_by_role("button", name="Run SQL").click()
        playwright.expect(page.locator("td.col-reader").first).to_have_text("Blaze::Gemm::Block::BlockMmad::Init")
        page.goto(f"{address}/assemblies")
        playwright.expect(page.get_by_text("The dispatch policy.").first).to_be_visible()
        playwright.expect(page.locator("td.col-entry")).to_have_count(3)
        page.goto(f"{address}/members")
        playwright.expect(page.get_by_text("BlockMmad<MatmulTiled<Schedule_>,").first).to_be_visible()
        assert errors == []
