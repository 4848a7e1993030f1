"""Readers and writers of recordings, pictures, tables and archives."""
