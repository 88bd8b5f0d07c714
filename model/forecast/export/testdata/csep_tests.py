"""Loads a forecast in both CSEP formats with pyCSEP, and runs its number and spatial tests.

Usage: csep_tests.py GRID CATALOGS OBSERVED...

Each OBSERVED is a catalogue in CSEP's format. The results are printed as JSON.
"""

import contextlib
import json
import sys
from datetime import UTC, datetime

import csep
from csep.core import catalog_evaluations, poisson_evaluations


def main(grid_path: str, catalogs_path: str, observed_paths: list[str]) -> dict[str, object]:
    start, end = datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 16, tzinfo=UTC)
    grid = csep.load_gridded_forecast(grid_path, start_date=start, end_date=end)
    catalogs = csep.load_catalog_forecast(
        catalogs_path,
        start_time=start,
        end_time=end,
        region=grid.region,
        filter_spatial=True,
        apply_filters=True,
    )
    simulated = catalogs.get_expected_rates()
    tests = []
    for path in observed_paths:
        observed = csep.load_catalog(path).filter_spatial(grid.region)
        tests.append(
            {
                "events": observed.event_count,
                "grid_number": min(poisson_evaluations.number_test(grid, observed).quantile),
                "grid_spatial": poisson_evaluations.spatial_test(
                    grid, observed, num_simulations=200, seed=1
                ).quantile,
                "catalogs_number": min(
                    catalog_evaluations.number_test(catalogs, observed).quantile
                ),
                "catalogs_spatial": catalog_evaluations.spatial_test(catalogs, observed).quantile[
                    1
                ],
            }
        )
    differences = abs(
        grid.spatial_counts() / grid.event_count
        - simulated.spatial_counts() / simulated.event_count
    )
    return {
        "cells": grid.region.num_nodes,
        "least_magnitude": grid.min_magnitude,
        "grid_events": grid.event_count,
        "catalogs": catalogs.n_cat,
        "catalogs_events": simulated.event_count,
        "misplaced_share": differences.sum() / 2,
        "tests": tests,
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # pyCSEP prints its progress
        results = main(sys.argv[1], sys.argv[2], sys.argv[3:])
    print(json.dumps(results))
