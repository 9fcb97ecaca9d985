import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.ManifestFileMeta;
import org.apache.paimon.manifest.ManifestList;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** The commands that show the latest snapshot's manifests as Java understands them. */
final class Metadata {
  private Metadata() {}

  /**
   * Describes each live data file. Its path is the one that Java derives from the manifest. With
   * row tracking a file has columns of its own, and its statistics are not shown.
   */
  static List<Object> files(FileStoreTable table) {
    boolean isTracked = table.coreOptions().rowTrackingEnabled();
    List<Object> files = new ArrayList<>();
    for (ManifestEntry entry : table.store().newScan().plan().files()) {
      DataFileMeta file = entry.file();
      DataFilePathFactory paths =
          table.store().pathFactory().createDataFilePathFactory(entry.partition(), entry.bucket());
      RowType columns = table.schemaManager().schema(file.schemaId()).logicalRowType();
      if (file.valueStatsCols() != null) {
        columns = columns.project(file.valueStatsCols());
      }
      Map<String, Object> out = new LinkedHashMap<>();
      out.put("path", paths.toPath(file).toUri().getPath());
      out.put("partition", Values.toJson(entry.partition(), table.schema().logicalPartitionType()));
      out.put("partition_bytes", Values.bytes(entry.partition().toBytes()));
      out.put("bucket", entry.bucket());
      out.put("total_buckets", entry.totalBuckets());
      out.put("size", file.fileSize());
      out.put("row_count", file.rowCount());
      out.put("delete_row_count", file.deleteRowCount().orElse(null));
      out.put("min_sequence_number", file.minSequenceNumber());
      out.put("max_sequence_number", file.maxSequenceNumber());
      out.put("schema_id", file.schemaId());
      out.put("level", file.level());
      out.put("source", file.fileSource().map(Enum::name).orElse(null));
      out.put("first_row_id", file.firstRowId());
      out.put("write_cols", file.writeCols());
      out.put("extra_files", file.extraFiles());
      out.put("stats", isTracked ? null : stats(file.valueStats(), columns));
      if (!table.primaryKeys().isEmpty()) {
        RowType key = table.rowType().project(table.schema().trimmedPrimaryKeys());
        out.put("min_key", Values.toJson(file.minKey(), key));
        out.put("max_key", Values.toJson(file.maxKey(), key));
        out.put("key_stats", stats(file.keyStats(), key));
      }
      files.add(out);
    }
    return files;
  }

  /** Describes each entry of the index manifest. */
  static List<Object> indexes(FileStoreTable table) {
    List<Object> indexes = new ArrayList<>();
    for (IndexManifestEntry entry : table.store().newIndexFileHandler().scanEntries()) {
      Map<String, Object> out = new LinkedHashMap<>();
      out.put("type", entry.indexFile().indexType());
      out.put("name", entry.indexFile().fileName());
      out.put("partition", Values.toJson(entry.partition(), table.schema().logicalPartitionType()));
      out.put("bucket", entry.bucket());
      out.put("row_count", entry.indexFile().rowCount());
      indexes.add(out);
    }
    return indexes;
  }

  /** Describes each entry of the base and delta manifest lists. */
  static List<Object> manifests(FileStoreTable table) {
    ManifestList lists = table.store().manifestListFactory().create();
    RowType partitionType = table.schema().logicalPartitionType();
    List<Object> manifests = new ArrayList<>();
    for (ManifestFileMeta manifest : lists.readDataManifests(table.latestSnapshot().get())) {
      Map<String, Object> out = new LinkedHashMap<>();
      out.put("added_files", manifest.numAddedFiles());
      out.put("deleted_files", manifest.numDeletedFiles());
      out.put("schema_id", manifest.schemaId());
      out.put("partition_stats", stats(manifest.partitionStats(), partitionType));
      manifests.add(out);
    }
    return manifests;
  }

  /** Maps each column's name to its {@code min}, {@code max} and {@code nulls}. */
  private static Map<String, Object> stats(SimpleStats stats, RowType columns) {
    Map<?, ?> min = (Map<?, ?>) Values.toJson(stats.minValues(), columns);
    Map<?, ?> max = (Map<?, ?>) Values.toJson(stats.maxValues(), columns);
    InternalArray nulls = stats.nullCounts();
    Map<String, Object> byName = new LinkedHashMap<>();
    for (DataField field : columns.getFields()) {
      int index = byName.size();
      Map<String, Object> out = new LinkedHashMap<>();
      out.put("min", min.get(field.name()));
      out.put("max", max.get(field.name()));
      out.put("nulls", nulls.isNullAt(index) ? null : nulls.getLong(index));
      byName.put(field.name(), out);
    }
    return byName;
  }
}
