"""The page, in a real browser."""
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks.launch import BUILD, CROSSTALK, ROOT
from harness import call, mpirun, report, require, run_words, wait_for

NAME = '<img src=x onerror="alert(1)">&amp'
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def browser():
    require(shutil.which("chromedriver"), "needs chromium and chromium-driver")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    options = webdriver.ChromeOptions()
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "host-resolver-rules=MAP * ~NOTFOUND", "window-size=1200,900"]:
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(Path.cwd())})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def open_report(browser, record):
    call([CROSSTALK, "report", record, "--html", "page.html"])
    browser.get(Path("page.html").absolute().as_uri())
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def select(browser, selector):
    return browser.find_elements("css selector", selector)


def test_the_page_opens_with_the_answer_and_draws_each_job(browser):
    record = ROOT / "tests/fixtures/format-1.h5"
    open_report(browser, record)
    assert select(browser, "body > :first-child")[0].text == report(record)["answer"][0]
    sections = select(browser, "section")
    assert len(sections) == 4
    for section in sections:
        cdf, heat_map, timeline = (chart.text for chart in select(section, "svg"))
        assert all(word in cdf for word in ("alone", "together", "(ms)", "(%)", "emulated"))
        assert "rank" in heat_map and "(ms)" in heat_map
        assert "bytes_out" in timeline and "MB/s" in timeline
    outside = browser.execute_script("""
        return [...document.querySelectorAll('svg text, svg polyline, svg path')].filter(part => {
          const own = part.getBoundingClientRect();
          const frame = part.ownerSVGElement.getBoundingClientRect();
          return own.left < frame.left || own.right > frame.right || own.top < frame.top ||
                 own.bottom > frame.bottom;
        }).map(part => part.outerHTML)""")
    assert outside == []


def test_a_saved_cdf_stands_alone_and_shows_together_to_the_right(browser):
    open_report(browser, ROOT / "tests/fixtures/format-1.h5")
    select(browser, "section button")[0].click()
    wait_for(lambda: any(path.stat().st_size for path in Path().glob("*.svg")))
    [saved] = Path().glob("*.svg")
    lines = [[tuple(map(float, point.split(","))) for point in line.get("points").split()]
             for line in ElementTree.parse(saved).iter(SVG + "polyline")]
    alone, together = [line for line in lines if len(line) > 2]
    for curve in (alone, together):
        assert all(x <= next_x and y >= next_y
                   for (x, y), (next_x, next_y) in zip(curve, curve[1:]))
    assert (alone[0][1], alone[-1][1]) == (together[0][1], together[-1][1])
    assert together[len(together) // 2][0] > alone[len(alone) // 2][0] + 20


def test_an_acceptance_of_4096_nics_shows_its_tickets_and_its_faults(browser):
    call([BUILD / "tests/speed/accept_campaign", "ten", "0", "1", "page.html"])
    browser.get(Path("page.html").absolute().as_uri())
    assert select(browser, "h1")[0].text.startswith("FAIL")
    assert len(select(browser, "tr")) > 10
    hosts, uplinks = select(browser, "svg")[:2]
    for grid in (hosts, uplinks):
        faults = select(grid, "rect[fill='#d81b1b']")[1:]  # after the key's
        assert faults and all(fault.size["width"] >= 7 for fault in faults)
    assert browser.execute_script("return document.body.scrollWidth <= innerWidth")


@pytest.mark.parametrize("width", [1060, 375])
def test_no_table_is_cut_off_and_charts_come_before_long_lists(browser, width):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
    for record in ("results/flow-scaling.h5", "results/victim-flow.h5",
                   "tests/fixtures/format-1-accept.h5"):
        Path("page.html").unlink(missing_ok=True)
        open_report(browser, ROOT / record)
        assert browser.execute_script("""
            return [document.documentElement, ...document.querySelectorAll('.table')]
                .filter(part => part.scrollWidth > part.clientWidth).length""") == 0, record
        assert width < 1060 or not select(browser, ".stacked")
        assert select(browser, "td") and select(browser, "svg")
        lines = browser.find_elements("xpath", "(//figure)[1]/preceding::*[self::tr or self::li]")
        assert len(lines) <= 20
        assert "Absent, because" in browser.page_source
        assert "Absent, because" not in select(browser, "body")[0].text


def test_the_boxes_of_a_large_fabric_have_labels_that_differ_and_fit(browser):
    Path("f.csv").write_text("from,to,to_type\n" + "".join(
        f"gpu{host:03}.cluster.example,su{host // 32}-rail{rail}.fabric.example,switch\n"
        for host in range(512) for rail in range(8)))
    call([CROSSTALK, "fabric", "f.csv", "--svg", "f.svg"])
    browser.get(Path("f.svg").absolute().as_uri())
    boxes = browser.execute_script("""
        return [...document.querySelectorAll('rect + text[text-anchor=middle]')].map(text => [
            text.getAttribute('y'), text.textContent,
            text.getBBox().width <= text.previousElementSibling.getBBox().width])""")
    assert len(boxes) == len(set(map(tuple, boxes))) == 16 and all(fits for _, _, fits in boxes)


def test_a_name_is_never_markup(browser):
    Path("s.toml").write_text(f"[[job]]\nname = '{NAME}'\npattern = 'incast'\nsize = 1000\n")
    call(mpirun(2) + run_words("s.toml"))
    open_report(browser, "run.h5")
    assert select(browser, "section h2")[0].text == NAME
    assert select(browser, "img") == []


def test_an_unfinished_run_says_so(browser):
    open_report(browser, ROOT / "tests/fixtures/format-1-killed.h5")
    assert "did not finish" in select(browser, ".warning")[0].text


def test_a_page_is_replaced_only_with_force_and_never_the_record():
    shutil.copy(ROOT / "tests/fixtures/format-1.h5", "run.h5")
    Path("page.html").write_text("mine")
    call([CROSSTALK, "report", "run.h5", "--html", "page.html"], status=2)
    assert Path("page.html").read_text() == "mine"
    call([CROSSTALK, "report", "run.h5", "--html", "run.h5", "--force"], status=2)
    call([CROSSTALK, "report", "run.h5", "--html", "page.html", "--force"])
    assert "<svg" in Path("page.html").read_text()
