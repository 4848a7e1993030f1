"""Events in the files of annotation tools."""
