"""`load`: a stored model or sample."""

from pathlib import Path

from pbsnumba.errors import FileError
from pbsnumba.files import PathLike
from pbsnumba.guarantees import storage
from pbsnumba.guarantees.model import Model
from pbsnumba.guarantees.sample import Sample


def load(path: PathLike) -> Model | Sample:
    """Return the model or sample that `save` wrote to `path`."""
    format_name, content = storage.retrieve(Path(path))
    try:
        return Model.from_content(content) if format_name == "pbsnumba-model" else Sample.from_content(content)
    except (KeyError, TypeError, ValueError) as error:
        raise FileError(f"{path}: this release cannot use the file's content: {error}") from None
