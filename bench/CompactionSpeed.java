import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;

/**
 * Times Java Paimon's full compaction of a table without partitions, and prints the seconds as
 * JSON. The last argument is that table, and the others are tables to warm the JVM up on.
 */
public final class CompactionSpeed {
  private CompactionSpeed() {}

  public static void main(String[] tables) throws Exception {
    for (int round = 0; round < tables.length - 1; round++) {
      compact(tables[round]);
    }
    System.gc();

    long start = System.nanoTime();
    compact(tables[tables.length - 1]);
    System.out.printf(Locale.ROOT, "{\"wall\": %f}%n", (System.nanoTime() - start) / 1e9);
    System.exit(0); // Paimon's pools may hold threads that are not daemons.
  }

  /** As a compaction job would: a writer for each core, and one commit. */
  private static void compact(String directory) throws Exception {
    FileStoreTable table =
        FileStoreTableFactory.create(LocalFileIO.create(), new Path(directory))
            .copy(Map.of("write-only", "false"));
    BatchWriteBuilder builder = table.newBatchWriteBuilder();
    int bucketCount = table.coreOptions().bucket();
    int count = Runtime.getRuntime().availableProcessors();
    List<CommitMessage> messages =
        IntStream.range(0, count)
            .parallel()
            .mapToObj(share -> compactShare(builder, bucketCount, share, count))
            .flatMap(List::stream)
            .toList();
    try (BatchTableCommit commit = builder.newCommit()) {
      commit.commit(messages);
    }
  }

  private static List<CommitMessage> compactShare(
      BatchWriteBuilder builder, int bucketCount, int share, int count) {
    try (BatchTableWrite write = builder.newWrite()) {
      for (int bucket = share; bucket < bucketCount; bucket += count) {
        write.compact(BinaryRow.EMPTY_ROW, bucket, /* fullCompaction= */ true);
      }
      return write.prepareCommit();
    } catch (Exception error) {
      throw new IllegalStateException(error);
    }
  }
}
