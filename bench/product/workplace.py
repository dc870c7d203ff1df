"""A folder with papers, a data set, and a store that has been in use, at one size."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import formats
import invent
from client import serve
from program import Program
from services import MODEL, Services

APPROVE = {"decision": "approve"}


class Sizes:
    """What a user usually has, times `scale`."""

    def __init__(self, scale: int) -> None:
        self.tables = 4 * scale
        self.batch = 20 * scale
        self.threads = 300 * scale
        self.approved = 100 * scale
        self.exported = 10 * scale
        self.send_backs = 3 * scale
        self.searches = scale
        self.data_subjects = 500 * scale
        self.subjects = 200 * scale
        self.doses = 14 * scale
        self.profiles = 5 * scale


class Workplace:
    def __init__(self, program: Program, services: Services, sizes: Sizes, seed: int) -> None:
        self.program, self.services, self.sizes = program, services, sizes
        self.with_model = program.with_variables(LLM_MODEL=f"ollama:{MODEL}")
        self.write_inputs(seed)
        self.token: str = program.result("reviewers token ann")["token"]
        self.approved = self.fill_store()
        self.long_thread = self.send_back_often()
        self.exported = self.approved[: sizes.exported]
        threads = {"long_thread": self.long_thread, "exported_threads": self.exported}
        (program.folder / "inputs.json").write_text(json.dumps(vars(sizes) | threads))

    def write_inputs(self, seed: int) -> None:
        folder, sizes = self.program.folder, self.sizes
        paper = invent.paper(seed, sizes.tables)
        for ending, write in formats.WRITERS.items():
            (folder / f"paper.{ending}").write_bytes(write(paper))
        for name, count, tables in ("batch", sizes.batch, 4), ("earlier", sizes.threads, 1):
            (folder / name).mkdir()
            for number in range(1, count + 1):
                content = formats.jats(invent.paper(seed + number, tables))
                (folder / name / f"{number}.xml").write_bytes(content)
        (folder / "data.csv").write_text(invent.data_set(seed, sizes.data_subjects))
        profiles = (f'[profiles.p{n}]\nmodel = "ollama:m{n}"\n' for n in range(sizes.profiles))
        settings = "[fitting]\nmax_minutes = 90\n" + "".join(profiles)
        (folder / "settings").mkdir()
        (folder / "settings/pk-agent.toml").write_text(settings)

    def fill_store(self) -> list[str]:
        """Reads the earlier papers, and gives the threads of those that it then approves."""
        lines = self.program.run("extract earlier --json")[0].splitlines()
        asks = [json.loads(line)["ask"] for line in lines[: self.sizes.approved]]
        with serve(self.program, self.token) as desk:
            return [
                desk.result(f"/api/asks/{ask}/answer?wait=60", APPROVE)["thread"] for ask in asks
            ]

    def send_back_often(self) -> str:
        draft = self.with_model.result("extract paper.xml")
        for _ in range(self.sizes.send_backs):
            draft = self.with_model.result(f"send-back {draft['ask']} --reason Again")
        return str(self.program.result(f"approve {draft['ask']}")["thread"])

    def draft(self) -> Any:
        """A new thread that waits for its review."""
        return self.program.result("extract paper.xml --again")

    def failed_thread(self) -> str:
        self.services.refuses = True
        thread = self.with_model.result("extract paper.xml --again", status=1)["thread"]
        self.services.refuses = False
        return str(thread)


@contextmanager
def prepare(binary: Path, folder: Path, sizes: Sizes, seed: int) -> Iterator[Workplace]:
    folder.mkdir(parents=True)
    with Services(formats.jats(invent.paper(seed, sizes.tables)), sizes.searches) as services:
        try:
            yield Workplace(Program(binary, folder, services.variables()), services, sizes, seed)
        finally:
            services.shutdown()
