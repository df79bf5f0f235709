"""The analyses of Patel's "Measuring Constructive Creativity", and those that it left open.

Each is a package in which `analysis` computes the statistics and `report.build_report` presents
them. The field names of the result dataclasses are the keys of figures.json.
"""
