from dataclasses import dataclass


@dataclass
class Report:
    rows: int


@dataclass
class CustomerReport(Report):
    customer: str


@dataclass(frozen=True)
class Settings:
    region: str = "uk"


EUROPE = Settings(region="eu")
