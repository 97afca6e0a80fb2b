"""`convert.py <format> <source> <destination>` rewrites a Parquet file with the defaults of pandas, pyarrow or Spark."""

import sys

file_format, source_path, destination_path = sys.argv[1:]


def write_with_spark() -> None:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.driver.host", "127.0.0.1")
    spark = builder.config("spark.ui.enabled", "false").config("spark.driver.memory", "4g").getOrCreate()
    spark.read.parquet(source_path).write.parquet(destination_path)


def write_with_pyarrow() -> None:
    from pyarrow import feather, parquet

    # A table of one chunk, as if built in memory: pyarrow's page boundaries depend on the chunks.
    table = parquet.read_table(source_path).combine_chunks()
    if file_format == "pyarrow.parquet":
        parquet.write_table(table, destination_path)
    elif file_format == "pyarrow.feather":
        feather.write_feather(table, destination_path)
    else:
        table.to_pandas(strings_to_categorical=file_format == "categorical.feather").to_feather(destination_path)


if file_format == "spark.directory":
    write_with_spark()
else:
    write_with_pyarrow()
