import os
import shutil

import networkx as nx
import numpy as np
import pytest

import sglmg_cvx as sg
from sglmg_cvx import plot
from sglmg_cvx.plot.explorer import EXPONENTS, frames

MARKUP = ["</script><b>x", "<i>y</i>", "a & b"]


def test_the_frames_of_a_graph_with_no_edge_are_the_lassos():
    estimate = np.array([3.0, -2.0, 0.5])
    content = frames(nx.empty_graph(3), estimate=estimate)
    for frame in content["frames"]:
        assert np.sum(frame["ball"]["points"], axis=1) == pytest.approx(1, abs=2e-4)
        assert np.max(frame["dual"]["points"], axis=1) == pytest.approx(1, abs=2e-4)
        for lam, fit in zip(content["lams"], frame["fits"], strict=True):
            assert fit["coef"] == pytest.approx(np.sign(estimate) * np.maximum(np.abs(estimate) - lam, 0))
            assert fit["bars"] == pytest.approx(np.minimum(np.abs(estimate) / lam, 1), abs=1e-4)
            assert fit["active"] == np.flatnonzero(np.abs(estimate) > lam).tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": nx.path_graph(31)}, "3 to 30 nodes"),
        ({"graph": nx.path_graph(2)}, "3 to 30 nodes"),
        ({"columns": [0, 1]}, "three"),
        ({"estimate": [0, 0, 0, 0]}, "not zero"),
        ({"estimate": [1, 2]}, "one value per column"),
        ({"out": "missing/norm.html"}, "folder that exists"),
    ],
)
def test_bad_input_writes_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sg.InputError, match=message):
        plot.explore(**options)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not (program and shutil.which("chromedriver")):
        pytest.skip("needs Chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = ["headless", "window-size=1320,1000", "enable-unsafe-swiftshader", "no-first-run", "disable-quic"]
    flags += ["disable-background-networking", "disable-component-update", "disable-sync"]
    flags += [f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)  # or it will not start as root
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def visit(browser, page):
    from selenium.webdriver.support.wait import WebDriverWait

    browser.get(page.as_uri())
    WebDriverWait(browser, 60).until(lambda _: browser.execute_script("return document.body.dataset.ready"))


def shown(browser, panel, expression):
    return browser.execute_script(f"const panel = document.getElementById('{panel}'); return {expression}")


def at_rest(browser, camera):
    """The ball follows the mouse over several frames, which on a busy machine take long."""
    frames_later = "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0], 100)))"
    before, now = {}, shown(browser, "ball", camera)
    while now != pytest.approx(before, abs=1e-6):
        browser.execute_async_script(frames_later)
        before, now = now, shown(browser, "ball", camera)
    return now


def test_a_student_moves_the_sliders_and_turns_the_ball(browser, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    visit(browser, plot.explore(out=tmp_path / "norm.html"))
    exponent, lam, dual = (browser.find_element("id", name) for name in ("exponent", "lambda", "dual"))
    camera = "panel._fullLayout.scene._scene.getCamera().eye"

    # The paper's weights give a crease at beta_2 = 0, and equal weights give none.
    assert set(shown(browser, "ball", "panel.data[1].z")) == {0, None}
    picture, eye = browser.find_element("id", "ball").screenshot_as_png, shown(browser, "ball", camera)
    drag = ActionChains(browser).click_and_hold(browser.find_element("id", "ball"))
    drag.move_by_offset(10, 0).move_by_offset(90, 40).pause(0.5).release().pause(0.2).perform()
    turned = at_rest(browser, camera)
    assert turned != pytest.approx(eye, abs=0.1)
    assert browser.find_element("id", "ball").screenshot_as_png != picture
    exponent.send_keys(Keys.HOME)
    assert shown(browser, "ball", "panel.data[1].z") == []
    assert at_rest(browser, camera) == pytest.approx(turned, abs=0.1)
    exponent.send_keys(Keys.END)
    dual.click()
    assert max(shown(browser, "ball", "panel.data[0].z")) == 2 ** EXPONENTS[-1]

    # At the largest lambda nothing is active, and at the smallest the active bars reach the bound.
    lam.send_keys(Keys.END)
    assert "Active neighbourhoods: none" in browser.find_element("id", "graph").text
    assert max(shown(browser, "bars", "panel.data[0].y")) < 1
    lam.send_keys(Keys.HOME)
    assert shown(browser, "graph", "panel.data.filter(trace => trace.name == 'shade').length") == 2
    assert shown(browser, "bars", "panel.data[0].y").count(1) == 2

    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def test_names_stay_text(browser, tmp_path):
    visit(browser, plot.explore(nx.path_graph(MARKUP), tmp_path / "names.html"))
    assert set(MARKUP) <= set(browser.find_element("id", "graph").text.splitlines())
    assert browser.get_log("browser") == []
