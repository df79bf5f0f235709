"""App configuration: the simulation's jobs."""

from django.apps import AppConfig

from instrument.jobs.registry import register_job


class SimulationConfig(AppConfig):
    name = "instrument.simulation"

    def ready(self) -> None:
        register_job("simulate", "instrument.simulation.tasks.run_simulation", long=True)
        register_job("clear_simulation", "instrument.simulation.tasks.delete_simulation", long=True)
