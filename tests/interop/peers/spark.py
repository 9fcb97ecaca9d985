"""Spark with Paimon's connector, in an environment of its own."""

import shutil
from pathlib import Path

from .process import OracleProcess, peers_directory, require


class Spark(OracleProcess):
    def __init__(self, scratch):
        home = peers_directory() / "spark"
        require(shutil.which("java"), "java", "install a JDK, 17 or later")
        require((home / ".built").exists(), "Spark")
        [connector] = home.glob("lib/paimon-spark-*.jar")
        script = Path(__file__).with_name("spark_oracle.py")
        # Isolated, or this folder's modules would stand in for packages of the same name.
        super().__init__([home / "bin/python", "-I", script, connector, scratch], scratch)

    def sql(self, table, statement):
        """Runs a statement in which `{t}` stands for the table, and returns its rows as tuples."""
        return [tuple(row) for row in self._call("sql", table, statement=statement)]

    def call(self, table, procedure, *arguments):
        """Runs one of Paimon's procedures on the table. Each argument is as in "tag => 'first'"."""
        named = ", ".join([f"table => '{table.parent.stem}.{table.name}'", *arguments])
        return self.sql(table, f"CALL {{catalog}}.sys.{procedure}({named})")

    def option_keys(self):
        """Returns the keys that the connector adds to Paimon's own."""
        return self._call("option_keys", "")
