"""Advisories in the Open Source Vulnerability format, as findings."""
