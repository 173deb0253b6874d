"""Test sets in XML and SGML."""
