"""CPU time of the table and its page as the rows grow, in Python and in Chromium.

python -m benchmarks.compare_page
"""

import random
import shutil
import sys
import time

from playwright.sync_api import sync_playwright

from evaltasks.tools.compare.report import as_html
from tests.support.runs import make_run
from tests.tools.compare.support import spending, table_of

SIZES = (500, 5_000)
WORDS = ["return", "book", "days", "refund", "order", "within", "the", "you", "can", "14", "30"]
MOST_SECONDS = {"open": 1.0, "filter": 0.2}


def made_up_run(rows, seed):
    draw = random.Random(seed)
    run = make_run(**{name: [draw.choice((0, 1, 1)) for _ in range(rows)] for name in "abc"})
    for row in run.rows.values():
        row.attempts[0].answer = " ".join(draw.choices(WORDS, k=60))
    return spending(run, 1.0 + seed, 0.001)


def in_browser(browser, html):
    """CPU seconds of the page's main thread, for each step."""
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(one["value"] for one in metrics if one["name"] == "TaskDuration")

    page.set_content(html, timeout=0)
    opened = busy()
    page.evaluate("""const show = document.querySelector("[name=show]");
        show.value = "worse"; show.dispatchEvent(new Event("input", { bubbles: true }));""")
    return {"open": opened, "filter": busy() - opened}


def main():
    missed = False
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for rows in SIZES:
            runs = {"old": made_up_run(rows, 0), "new": made_up_run(rows, 1)}
            started = time.process_time()
            html = as_html(table_of(**runs))
            made, steps = time.process_time() - started, in_browser(browser, html)
            missed |= any(steps[name] > most for name, most in MOST_SECONDS.items())
            print(
                f"{rows:,} rows: {len(html) / 1e6:.1f} MB, made in {made:.2f} s, "
                f"opened in {steps['open']:.2f} s, filtered in {steps['filter']:.2f} s"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
