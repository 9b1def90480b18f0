"""Answers to the test course's homework, and zips to hand them in."""

import io
import json
import zipfile

NAME = "greet_homework_template.py"
PLACE = f"hw/chapter-9/greet/{NAME}"
RIGHT = 'def greet(name):\n    return f"你好 {name}"\ndef part():\n    return "bye"\n'
HALF = RIGHT.replace("bye", "ciao")


class LegacyName(zipfile.ZipInfo):
    """A name stored as a Chinese Windows stores it: in GBK, with no UTF-8 flag."""

    encoding = "gbk"

    def _encodeFilenameFlags(self):
        return self.filename.encode(self.encoding), self.flag_bits


def zipped(members, info=zipfile.ZipInfo, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            archive.writestr(info(name), data, method)
    return packed.getvalue()


def signed(student, answer=RIGHT, name="", **more):
    """A zip as `submit` writes it."""
    manifest = json.dumps({"version": 1, "id": student, "name": name} | more)
    return zipped({"minimal-agents-submission.json": manifest, PLACE: answer})


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": []} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "def no"}, *code]})
