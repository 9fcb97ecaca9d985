"""Video fields, with real MP4 files."""

import shutil
import struct
import subprocess
import zlib

import pytest

from headrace import VideoFrameDescriptor

from . import disk
from .checks import content_of
from .peers.process import require
from .rows import numbered
from .schemas import define_evolving

AS_DESCRIPTOR = {"blob-as-descriptor": "true"}
FRAME_COUNT = 12


def define(options=None):
    return define_evolving({"v": "BLOB"}, options={"video-frame-field": "v"} | (options or {}))


def ffmpeg(*arguments):
    return subprocess.check_output(["ffmpeg", "-nostdin", "-loglevel", "error", *arguments])


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    require(shutil.which("ffmpeg"), "ffmpeg", "install it")
    directory = tmp_path_factory.mktemp("videos")
    for pattern in ("testsrc", "testsrc2"):
        source = f"{pattern}=size=64x48:rate={FRAME_COUNT}:duration=1"
        ffmpeg(
            "-f", "lavfi", "-i", source, "-c:v", "mpeg4", "-g", "4", directory / f"{pattern}.mp4"
        )
    return sorted(directory.iterdir())


def frames(video, *indexes):
    size = video.stat().st_size
    return [VideoFrameDescriptor(video, 0, size, index).serialize() for index in indexes]


@pytest.fixture(scope="module")
def column(videos):
    """Has runs, jumps, repeats, nulls, and a video that comes back."""
    one, two = videos
    return [*frames(one, 0, 1, 2, 7), None, None, *frames(two, 3, 4, 4), *frames(one, 11), None]


def meaning(values):
    """Returns the video and the frame's index that each descriptor stands for."""
    return [v and (content_of(v), VideoFrameDescriptor.deserialize(v).frame_index) for v in values]


def read_frames(reader, table):
    rows = reader.read(table, options=AS_DESCRIPTOR)
    return [row["v"] for row in sorted(rows, key=lambda row: row["id"])]


def video_files(table):
    return [file.read_bytes() for file in disk.files_ending(table, ".video")]


@pytest.mark.parametrize("options", [{}, {"blob.target-file-size": "1 kb"}], ids=["one", "rolled"])
@pytest.mark.parametrize("creator", ["headrace", "peer"])
def test_each_adds_to_the_others_frames(recent_peer, ours, new_table, column, creator, options):
    first, second = (ours, recent_peer) if creator == "headrace" else (recent_peer, ours)
    table = new_table(first, define(options), numbered("v", column))
    second.write(table, numbered("v", column, len(column)))

    for reader in (recent_peer, ours):
        assert meaning(read_frames(reader, table)) == meaning(column * 2)


def test_our_video_file_is_the_peers_to_the_byte(recent_peer, ours, new_table, column):
    """Three layouts claim version 1. This is the one with five indexes and a footer of 25 bytes."""
    (expected,) = video_files(new_table(recent_peer, define(), numbered("v", column)))
    assert video_files(new_table(ours, define(), numbered("v", column))) == [expected]

    *index_sizes, magic, version = struct.unpack("<5i4sB", expected[-25:])
    videos = {video for video, _ in filter(None, meaning(column))}
    assert (magic, version) == (b"IDEO", 1)
    assert sum(map(len, videos)) + sum(index_sizes) + 25 == len(expected)


def test_a_frame_decodes_from_what_is_read(recent_peer, ours, new_table, videos, tmp_path):
    def pixels(video, index):
        select = f"select=eq(n\\,{index})"
        return ffmpeg(
            "-i", video, "-vf", select, "-frames:v", "1", "-pix_fmt", "gray", "-f", "rawvideo", "-"
        )

    expected = pixels(videos[1], 6)
    assert len(expected) == 64 * 48
    assert expected != pixels(videos[1], 5)
    rows = numbered("v", frames(videos[0], 0) + frames(videos[1], 5, 6))
    for writer, reader in ((ours, recent_peer), (recent_peer, ours)):
        video, index = meaning(read_frames(reader, new_table(writer, define(), rows)))[2]
        (tmp_path / "read.mp4").write_bytes(video)
        assert pixels(tmp_path / "read.mp4", index) == expected


def test_we_read_and_copy_frames_with_keyframe_indexes(
    recent_peer, ours, new_table, videos, tmp_path
):
    column = []
    for video in videos:
        content = video.read_bytes()
        # One range of metadata, and one keyframe as (frame, time, position).
        header = struct.pack("<BqIIqq", 1, 0x564944454F4B4649, 1, 1, 0, 8)
        index = header + zlib.compress(struct.pack("<3q", 0, 0, content.index(b"mdat") + 4))
        source = tmp_path / video.name
        source.write_bytes(content + index)
        size = len(content)
        column += [
            VideoFrameDescriptor(source, 0, size, i, size, len(index)).serialize() for i in (0, 1)
        ]
    table = new_table(recent_peer, define(), numbered("v", column))
    assert index in video_files(table)[0]

    found = read_frames(ours, table)
    assert meaning(found) == meaning(column)
    # A descriptor ends with the offset and length of the index.
    assert [v[-16:] for v in found] == [v[-16:] for v in read_frames(recent_peer, table)]
    copy = new_table(ours, define(), numbered("v", found))
    assert meaning(read_frames(recent_peer, copy)) == meaning(column)


@pytest.mark.parametrize("updater", ["headrace", "pypaimon"])
def test_frames_are_updated(newest_java, pypaimon, ours, new_table, videos, column, updater):
    table = new_table(ours, define(), numbered("v", column))
    expected = list(column)
    for changes in ({1: frames(videos[1], 9)[0], 2: None}, {4: frames(videos[0], 5)[0]}):
        rows = [{"_ROW_ID": id_, "v": value} for id_, value in changes.items()]
        (ours if updater == "headrace" else pypaimon).update(table, rows)
        expected = [changes.get(id_, value) for id_, value in enumerate(expected)]

    for reader in (newest_java, pypaimon, ours):
        assert meaning(read_frames(reader, table)) == meaning(expected)


def test_java_compacts_our_video_files(newest_java, ours, new_table, column):
    rows = numbered("v", column * 2)
    table = new_table(ours, define(), rows[:7], rows[7:])
    newest_java.compact(table)

    assert [file["source"] for file in newest_java.files(table)] == ["COMPACT"] * 2
    assert meaning(read_frames(ours, table)) == meaning(column * 2)
