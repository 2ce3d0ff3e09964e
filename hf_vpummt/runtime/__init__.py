"""Devices, workers, random draws and files that are whole or absent."""
