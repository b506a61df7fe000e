"""A bag's files, read from front to back. The library rosbags decodes the messages in them.

Its own readers need the index at a file's end, which a recording that was cut off lacks, and they
copy every camera frame on the way. These seek past whatever is not wanted.
"""

SUFFIXES = (".mcap", ".db3", ".bag", ".active", ".zstd")
