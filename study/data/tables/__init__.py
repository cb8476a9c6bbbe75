"""Manifests: tables that list pictures with their people."""
