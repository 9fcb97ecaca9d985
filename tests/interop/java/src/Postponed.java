import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;

/** Moves postponed rows into real buckets, as an engine's compaction job does. */
final class Postponed {
  private static final int BUCKETS_OF_NEW_PARTITION = 2;

  private Postponed() {}

  static List<CommitMessage> place(FileStoreTable table) throws Exception {
    Map<BinaryRow, List<DataSplit>> partitions = new LinkedHashMap<>();
    for (DataSplit split : Changes.postponedFiles(table)) {
      partitions.computeIfAbsent(split.partition(), partition -> new ArrayList<>()).add(split);
    }
    List<CommitMessage> messages = new ArrayList<>();
    for (List<DataSplit> splits : partitions.values()) {
      messages.addAll(placePartition(table, splits));
    }
    return messages;
  }

  private static List<CommitMessage> placePartition(FileStoreTable table, List<DataSplit> splits)
      throws Exception {
    BinaryRow partition = splits.get(0).partition();
    int buckets = bucketCount(table, partition);
    FileStoreTable fixed = table.copy(Map.of("bucket", "" + buckets, "write-only", "false"));
    List<CommitMessage> messages = new ArrayList<>();
    try (IOManager io = IOManager.create(System.getProperty("java.io.tmpdir"));
        BatchTableWrite write = fixed.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(io);
      for (DataSplit split : splits) {
        try (var rows = new RecordReaderIterator<>(table.newRead().createReader(split))) {
          while (rows.hasNext()) {
            write.write(rows.next());
          }
        }
        messages.add(
            new CommitMessageImpl(
                split.partition(),
                split.bucket(),
                split.totalBuckets(),
                DataIncrement.emptyIncrement(),
                new CompactIncrement(split.dataFiles(), List.of(), List.of())));
      }
      if (table.coreOptions().changelogProducer() == ChangelogProducer.FULL_COMPACTION) {
        for (int bucket = 0; bucket < buckets; bucket++) {
          write.compact(partition, bucket, true);
        }
      }
      messages.addAll(write.prepareCommit());
    }
    return messages;
  }

  private static int bucketCount(FileStoreTable table, BinaryRow partition) {
    for (ManifestEntry entry : table.store().newScan().plan().files()) {
      if (entry.bucket() >= 0 && entry.partition().equals(partition)) {
        return entry.totalBuckets();
      }
    }
    return BUCKETS_OF_NEW_PARTITION;
  }
}
