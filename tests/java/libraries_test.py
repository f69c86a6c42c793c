"""With Debian's H2, Netty and Tomcat, the site is the user's method, or else nobody's."""

import re
import shutil
import urllib.request

import pytest
from harness import MIB, PATIENCE, Report, heldmem, system_file, wide
from java.jdks import FOLDER, tool

JARS = "/usr/share/java"


def run(work, name, *arguments):
    result = work.run(tool(21, name), *arguments, LD_PRELOAD=None)
    assert result.returncode == 0, result.stderr


def compile_shop(work, folder, jars, *classes):
    sources = [FOLDER / f"shop/{name}.java" for name in classes]
    run(work, "javac", "-cp", ":".join(map(str, jars)), "-d", folder, *sources)


def sites_in_driver(source, *options):
    """Of the direct buffers that H2 made."""
    hints = Report(source, *options)["hints"]
    return {hint["holder"] for hint in hints if hint["kind"] == "direct_buffer"}


@pytest.mark.parametrize(
    "layout", ["manifest", "shaded", *map(wide, ["folder", "jar", "folders", "source"])]
)
def test_a_driver_is_passed_over_however_the_program_is_packed(work, layout):
    driver = system_file(f"{JARS}/h2.jar")
    compile_shop(work, "classes", [], "Orders")
    if layout in ["shaded", "folders"]:
        shutil.unpack_archive(
            driver, work.folder / ("classes" if layout == "shaded" else "h2"), "zip"
        )
    (work.folder / "manifest").write_text(f"Class-Path: {driver}\n" * (layout == "manifest"))
    if layout in ["jar", "manifest", "shaded"]:
        run(work, "jar", "-cfme", "shop.jar", "manifest", "shop.Orders", "-C", "classes", ".")
    arguments = {
        "folder": ["-cp", f"{driver}:classes", "shop.Orders"],
        "jar": ["-cp", f"{driver}:shop.jar", "shop.Orders"],
        "folders": ["-cp", "h2:classes", "shop.Orders"],
        "source": ["-cp", driver, FOLDER / "shop/Orders.java"],
    }.get(layout, ["-jar", "shop.jar"])
    snapshot = work.signal(work.start(tool(21), *arguments, HELDMEM_SAMPLE="4K").ready())
    assert sites_in_driver(snapshot) == {"Orders.lookUp"}
    [chosen] = sites_in_driver(snapshot, "--own=org.h2")
    assert chosen.startswith("FileNioMem")


def test_a_growing_netty_pool_blames_no_caller(work):
    jars = [system_file(f"{JARS}/netty-buffer.jar"), f"{JARS}/netty-common.jar"]
    jars.append(f"{JARS}/jctools-core.jar")
    compile_shop(work, "classes", jars, "Relay")
    path = ":".join(map(str, ["classes", *jars]))
    snapshot = work.signal(work.start(tool(21), "-cp", path, "shop.Relay").ready())
    report = Report(snapshot)
    assert report.total("shop.Relay.forward") > 100 * MIB
    [finding] = report["findings"]
    assert (finding["kind"], finding["cause"]) == ("leak", "pool")
    assert "leakDetection" in finding["next_step"]
    text = heldmem("report", snapshot).stdout
    assert "not the culprit" in " ".join(text.split())
    assert "Relay.forward" not in text


def test_in_tomcat_the_site_is_the_web_applications(work):
    script = system_file("/usr/share/tomcat10/bin/catalina.sh")
    driver = system_file(f"{JARS}/h2.jar")
    application = work.folder / "webapps/ROOT/WEB-INF"
    for folder in application / "lib", work.folder / "conf", work.folder / "temp":
        folder.mkdir(parents=True)
    shutil.copy(driver, application / "lib")
    jars = [driver, f"{JARS}/tomcat10-servlet-api.jar"]
    compile_shop(work, application / "classes", jars, "Orders", "Checkout")
    (work.folder / "conf/server.xml").write_text(
        """<Server port="-1"><Service name="shop"><Connector address="127.0.0.1" port="0"/>
        <Engine name="shop" defaultHost="localhost"><Host name="localhost"/></Engine>
        </Service></Server>"""
    )
    process = work.start(
        *[script, "run"],
        CATALINA_BASE=work.folder,
        JRE_HOME=tool(21).parent.parent,
        CATALINA_OPTS="-Xmx128m -XX:TieredStopAtLevel=1",
        HELDMEM_SAMPLE="4K",
        HELDMEM_LIMIT="1G",
    )
    started = None
    while not started:
        line = process.stderr.readline()
        assert line
        started = re.search(r"Starting ProtocolHandler .*auto-1-(\d+)", line)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(3):
        direct.open(f"http://127.0.0.1:{started[1]}/checkout", timeout=PATIENCE).close()
    snapshot = work.signal(process)
    assert sites_in_driver(snapshot) == {"Orders.lookUp"}
    assert Report(snapshot)["jvm"]["budget"]["fits"] is True
