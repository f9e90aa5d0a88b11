import pytest

from featsift.files import ReadOptions, load, read_table


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file and give its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """Read text or bytes as a file, into a dict of lists."""
    return lambda content, **options: read_table(save(content), **options).to_dict(as_series=False)


@pytest.fixture
def column(save):
    """Read cells as the column ``v`` of a two-column file."""

    def column(cells, delimiter=",", **options):
        rows = "".join(f'{n}{delimiter}"{cell}"\n' for n, cell in enumerate(cells))
        return read_table(save(f"n{delimiter}v\n{rows}"), **options)["v"]

    return column


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder that receives temporary files."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


@pytest.fixture(params=[None, 1], ids=["in memory", "large"])
def loaded(request):
    """Read a path as a small table and as a large one."""

    def loaded(path, **given):
        table = load(path, ReadOptions(**given), request.param)
        return table.frame.lazy().collect()

    return loaded
