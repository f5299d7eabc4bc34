"""Asks the audit logs and the cluster who made each drift. It only reads."""
