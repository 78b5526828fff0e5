import pytest

from fibi_bringup.terminal.output import writing_behind


def test_writing_behind_writes_everything_in_order():
    written = []
    with writing_behind(written.append) as write:
        for number in range(500):
            write(number)
    assert written == list(range(500))


@pytest.mark.parametrize("names", [["missing/a"], ["missing/a", "b"]])
def test_a_write_that_fails_is_raised_and_ends_the_writing(tmp_path, names):
    def write_all():
        with writing_behind(lambda name: (tmp_path / name).touch()) as write:
            for name in names:
                write(name)

    with pytest.raises(FileNotFoundError):
        write_all()
    assert not list(tmp_path.iterdir())
