import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.postpone.PostponeBucketFileStoreWrite;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.StreamTableScan;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** Rows with their kinds. In JSON a kind, such as {@code -D}, is a row's member {@code _KIND}. */
final class Changes {
  private static final String KIND = "_KIND";

  private Changes() {}

  /** A row without a kind is an insert. */
  static InternalRow fromJson(JsonNode json, RowType type) {
    InternalRow row = (InternalRow) Values.fromJson(json, type);
    row.setRowKind(RowKind.fromShortString(json.path(KIND).asText("+I")));
    return row;
  }

  /** Returns what a streaming job gets that follows the table from its first snapshot. */
  static List<Object> stream(FileStoreTable table) throws IOException {
    ReadBuilder builder = table.copy(Map.of("scan.snapshot-id", "1")).newReadBuilder();
    StreamTableScan scan = builder.newStreamScan();
    long latest = table.snapshotManager().latestSnapshotId();
    List<Object> rows = new ArrayList<>();
    while (scan.checkpoint() == null || scan.checkpoint() <= latest) {
      builder
          .newRead()
          .createReader(scan.plan())
          .forEachRemaining(row -> rows.add(toJson(row, table.rowType())));
    }
    return rows;
  }

  /** Returns the rows that wait in postponed buckets, in the order of their replay. */
  static List<Object> postponed(FileStoreTable table) throws IOException {
    List<Object> rows = new ArrayList<>();
    for (DataSplit split : postponedFiles(table)) {
      table
          .newRead()
          .createReader(split)
          .forEachRemaining(row -> rows.add(toJson(row, table.rowType())));
    }
    return rows;
  }

  /** Returns a split for each postponed file, by write id and then by time of creation. */
  static List<DataSplit> postponedFiles(FileStoreTable table) {
    List<DataSplit> splits = new ArrayList<>();
    for (DataSplit split :
        table.newSnapshotReader().withBucket(BucketMode.POSTPONE_BUCKET).read().dataSplits()) {
      for (DataFileMeta file : split.dataFiles()) {
        splits.add(
            DataSplit.builder()
                .withPartition(split.partition())
                .withBucket(split.bucket())
                .withBucketPath(split.bucketPath())
                .withTotalBuckets(split.totalBuckets())
                .withDataFiles(List.of(file))
                .build());
      }
    }
    Comparator<DataFileMeta> order =
        Comparator.comparing(
                (DataFileMeta file) -> PostponeBucketFileStoreWrite.getWriteId(file.fileName()))
            .thenComparing(DataFileMeta::creationTime)
            .thenComparing(file -> file.fileName().length()) // One writer's files of a millisecond.
            .thenComparing(DataFileMeta::fileName);
    splits.sort(Comparator.comparing(split -> split.dataFiles().get(0), order));
    return splits;
  }

  private static Object toJson(InternalRow row, RowType type) {
    Map<Object, Object> json = new LinkedHashMap<>((Map<?, ?>) Values.toJson(row, type));
    json.put(KIND, row.getRowKind().shortString());
    return json;
  }
}
