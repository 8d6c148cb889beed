"""Scripted company sites, job boards and SEC EDGAR on loopback."""

from tests.support.servers import Response, Server

CONTACT = "Waypost it@waypost.example"
CIK = 1234567


class Site(Server):
    """Serves whatever a test puts in `pages`, by path with its query or else without."""

    def __init__(self, pages=None) -> None:
        super().__init__(self._page)
        self.pages = dict(pages or {})

    @property
    def host(self) -> str:
        return self.url.removeprefix("http://")

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests if request.path != "/robots.txt"]

    def _page(self, request) -> Response:
        page = self.pages.get(
            request.path, self.pages.get(request.path.partition("?")[0], Response(status=404))
        )
        return page if isinstance(page, Response) else Response(page)


class Edgar(Site):
    """Knows one company, and like the real one refuses a caller who gives no contact."""

    def __init__(self, name="BRAXTEL INC.", ticker="BRXT") -> None:
        super().__init__(
            {"/files/company_tickers.json": {"0": {"cik_str": CIK, "ticker": ticker, "title": name}}}
        )
        self.recent = {"form": [], "filingDate": [], "accessionNumber": [], "primaryDocument": []}
        self.pages[f"/submissions/CIK{CIK:010}.json"] = {"filings": {"recent": self.recent, "files": []}}

    def file(self, day: str, body: str, form="8-K", exhibit="") -> str:
        """Returns the filing's folder."""
        number = f"0001234567-26-{len(self.recent['form']):06}"
        for column, value in zip(self.recent.values(), (form, day, number, "report.htm"), strict=True):
            column.insert(0, value)
        folder = f"/Archives/edgar/data/{CIK}/{number.replace('-', '')}/"
        exhibits = "<table><tr><td>99.1</td><td><a href='release.htm'>Press release</a></td></tr></table>"
        self.pages[f"{folder}release.htm"] = exhibit or Response(status=404)
        self.pages[f"{folder}report.htm"] = (
            "<html><body><div style='display:none'><ix:header>0001234567 false</ix:header></div>"
            f"<p>UNITED STATES SECURITIES AND EXCHANGE COMMISSION</p><p>FORM {form}</p>{body}"
            f"<p><b>Item&#160;9.01 Financial Statements and Exhibits.</b></p>{exhibits if exhibit else ''}"
            "<p>SIGNATURES</p><p>The registrant has duly caused this report to be signed.</p></body></html>"
        )
        return folder

    def revenue(self, *rows: tuple[str, str, int, str], tag="Revenues") -> None:
        """Each row is start, end, value and the day of filing."""
        facts = self.pages.setdefault(f"/api/xbrl/companyfacts/CIK{CIK:010}.json", {"facts": {"us-gaap": {}}})
        units = [dict(zip(("start", "end", "val", "filed"), row, strict=True), form="10-Q") for row in rows]
        facts["facts"]["us-gaap"][tag] = {"units": {"USD": units}}

    def _page(self, request) -> Response:
        declared = "@" in request.headers["User-Agent"]
        return super()._page(request) if declared else Response("Undeclared Automated Tool", 403)


def greenhouse(*jobs: tuple) -> dict:
    """Each job is id, title, team and location."""
    return {
        "jobs": [
            {
                "id": number,
                "title": title,
                "departments": [{"name": team}],
                "location": {"name": location},
                "absolute_url": f"https://jobs.example/{number}",
            }
            for number, title, team, location in jobs
        ]
    }


def roles(count: int, first=0, team="Engineering", location="Austin, TX", title="Engineer") -> list[tuple]:
    return [(number, title, team, location) for number in range(first, first + count)]


def web_page(title: str, body: str = "", head: str = "") -> str:
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"
