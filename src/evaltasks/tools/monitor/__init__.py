"""Scores production traces, raises alarms, and turns failures into candidate rows."""
