"""The JSON Schema of a plugin's manifest agrees with the loader."""

import copy
import json
from pathlib import Path

import jsonschema
import pytest

import eagle

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "schema/manifest-2.schema.json").read_text())
KEPT = ROOT / "tests/plugin/version-1/manifest.json"
BUILT = sorted(ROOT.glob("build/plugins/*.eagle/manifest.json"))
ABSENT = object()


def places(node, way=()):
    """The way to each value of a document."""
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield (*way, key)
        yield from places(child, (*way, key))


def changed(manifest, way, value):
    parent = manifest = copy.deepcopy(manifest)
    for key in way[:-1]:
        parent = parent[key]
    if value is ABSENT:
        del parent[way[-1]]
    else:
        parent[way[-1]] = value
    return manifest


@pytest.mark.parametrize("path", [KEPT, *BUILT], ids=lambda path: path.parent.name)
def test_manifests_keep_to_the_schema(path):
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)


def test_the_kept_manifest_keeps_to_its_own_schema():
    jsonschema.validate(json.loads(KEPT.read_text()), json.loads((ROOT / "schema/manifest-1.schema.json").read_text()))


NEWER_COLUMNS = [
    {"name": "path", "role": "row", "type": "float64", "components": 5000},
    {"name": "later", "role": "stack", "type": "int32", "depth": 9},
    {"name": "hits", "role": "records", "type": "uint64", "fields": [{"name": "at", "type": "float32"}]},
]


def test_the_loader_and_the_schema_refuse_the_same_changes(tmp_path):
    manifest = json.loads(KEPT.read_text())
    manifest["columns"] += NEWER_COLUMNS
    schema = jsonschema.Draft202012Validator(SCHEMA)
    verdicts = set()
    for way in places(manifest):
        # A schema cannot say that a default has as many numbers as its column.
        for value in [None, -1, "a=b", {}] + ([] if "default" in way[:-1] else [ABSENT]):
            trial = changed(manifest, way, value)
            (tmp_path / "manifest.json").write_text(json.dumps(trial))
            with pytest.raises(eagle.Error) as refusal:  # at the latest because the folder has no code
                eagle.load(tmp_path)
            is_read = "manifest.json" not in str(refusal.value)
            assert is_read == schema.is_valid(trial), (way, value, refusal.value)
            verdicts.add(is_read)
    assert verdicts == {True, False}
