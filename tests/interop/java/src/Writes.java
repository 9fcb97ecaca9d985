import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.append.AppendCompactCoordinator;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactCoordinator;
import org.apache.paimon.append.dataevolution.DataEvolutionCompactTask;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.RowType;

/** The commands that commit. Each returns the id of the latest snapshot. */
final class Writes {
  private Writes() {}

  /**
   * Appends the request's {@code rows} as one snapshot, without compacting on the way. Its {@code
   * columns}, unless null, are the write type.
   */
  static long append(FileStoreTable table, JsonNode request) throws Exception {
    FileStoreTable writeOnly = table.copy(Map.of("write-only", "true"));
    RowType type = table.rowType();
    try (IOManager io = IOManager.create(System.getProperty("java.io.tmpdir"));
        BatchTableWrite write = writeOnly.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(io);
      if (request.hasNonNull("columns")) {
        type = type.project(Values.names(request.get("columns")));
        write.withWriteType(type);
      }
      for (JsonNode row : request.get("rows")) {
        write.write((InternalRow) Values.fromJson(row, type));
      }
      return commit(table, write.prepareCommit());
    }
  }

  /** Merges the small files of every bucket that has at least two. */
  static long compact(FileStoreTable table) throws Exception {
    FileStoreTable eager = table.copy(Map.of("compaction.min.file-num", "2"));
    if (table.coreOptions().dataEvolutionEnabled()) {
      return commit(table, compactEvolving(eager));
    }
    boolean unaware = table.bucketMode() == BucketMode.BUCKET_UNAWARE;
    return commit(table, unaware ? compactUnaware(eager) : compactBuckets(eager));
  }

  /** Merges normal files and blob files. Only Paimon 2 has this constructor, hence reflection. */
  private static List<CommitMessage> compactEvolving(FileStoreTable table) throws Exception {
    DataEvolutionCompactCoordinator coordinator =
        DataEvolutionCompactCoordinator.class
            .getConstructor(FileStoreTable.class, boolean.class, boolean.class, Snapshot.class)
            .newInstance(table, true, false, table.latestSnapshot().get());
    List<CommitMessage> messages = new ArrayList<>();
    for (DataEvolutionCompactTask task : coordinator.plan()) {
      messages.add(task.doCompact(table, "oracle"));
    }
    return messages;
  }

  private static List<CommitMessage> compactUnaware(FileStoreTable table) throws Exception {
    BaseAppendFileStoreWrite write = (BaseAppendFileStoreWrite) table.store().newWrite("oracle");
    if (table.coreOptions().rowTrackingEnabled()) {
      write.withWriteType(SpecialFields.rowTypeWithRowTracking(table.rowType()));
    }
    try {
      List<CommitMessage> messages = new ArrayList<>();
      for (AppendCompactTask task : new AppendCompactCoordinator(table, false).run()) {
        messages.add(task.doCompact(table, write));
      }
      return messages;
    } finally {
      write.close();
    }
  }

  private static List<CommitMessage> compactBuckets(FileStoreTable table) throws Exception {
    try (BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
        write.compact(bucket.partition(), bucket.bucket(), true);
      }
      return write.prepareCommit();
    }
  }

  private static long commit(FileStoreTable table, List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
    return table.snapshotManager().latestSnapshotId();
  }
}
