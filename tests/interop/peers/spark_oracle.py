"""Runs one Spark session for the interop tests, with the Java oracle's protocol."""

import json
import os
import sys
import traceback
from pathlib import Path

from pyspark.sql import SparkSession


def start(connector, scratch):
    """The session listens on loopback alone, and writes only below `scratch`."""
    for name in ("SPARK_HOME", "SPARK_CONF_DIR", "SPARK_REMOTE", "HADOOP_CONF_DIR"):
        os.environ.pop(name, None)
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.chdir(scratch)
    settings = {
        "spark.master": "local[1]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": connector,
        "spark.driver.extraJavaOptions": (
            f"-Djava.io.tmpdir={scratch} -XX:+UseSerialGC -XX:TieredStopAtLevel=1 "
            "-Duser.timezone=UTC"
        ),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": scratch,
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.extensions": "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


class Oracle:
    def __init__(self, session):
        self._session = session
        self._catalogs = {}  # By warehouse.

    def sql(self, table, statement):
        table = Path(table)
        catalog = self._catalog_of(table.parents[1])
        name = f"{catalog}.`{table.parent.stem}`.`{table.name}`"
        statement = statement.replace("{catalog}", catalog)
        return self._session.sql(statement.replace("{t}", name)).collect()

    def option_keys(self, table):
        options = self._session._jvm.org.apache.paimon.spark.SparkConnectorOptions
        fields = options().getClass().getFields()
        return [f.get(None).key() for f in fields if f.getType().getSimpleName() == "ConfigOption"]

    def _catalog_of(self, warehouse):
        if warehouse not in self._catalogs:
            name = self._catalogs[warehouse] = f"paimon{len(self._catalogs)}"
            key = f"spark.sql.catalog.{name}"
            self._session.conf.set(key, "org.apache.paimon.spark.SparkCatalog")
            self._session.conf.set(f"{key}.warehouse", f"file:{warehouse}")
            self._session.conf.set(f"{key}.cache-enabled", "false")
        return self._catalogs[warehouse]


def main():
    # The JVM inherits our output, and what it prints must not pass for a reply.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    oracle = Oracle(start(*sys.argv[1:]))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = json.dumps({"result": getattr(oracle, request.pop("command"))(**request)})
        except Exception:
            reply = json.dumps({"error": traceback.format_exc()})
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main()
