import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.paimon.table.sink.StreamWriteBuilder;

/**
 * Times Java Paimon's upserts into a table with lookups, and prints the seconds as JSON. The
 * arguments are a table with a snapshot for each commit's rows, a table to warm the JVM up on, a
 * table for the timed commits, and a directory for the lookup files.
 */
public final class LookupSpeed {
  private static final int WARM_UP_COMMITS = 5;

  private LookupSpeed() {}

  public static void main(String[] arguments) throws Exception {
    List<List<InternalRow>> commits = commitsOf(open(arguments[0]));
    String scratch = arguments[3];
    upsert(open(arguments[1]), commits.subList(0, Math.min(WARM_UP_COMMITS, commits.size())), scratch);
    System.gc();

    long start = System.nanoTime();
    upsert(open(arguments[2]), commits, scratch);
    System.out.printf(Locale.ROOT, "{\"wall\": %f}%n", (System.nanoTime() - start) / 1e9);
    System.exit(0); // Paimon's pools may hold threads that are not daemons.
  }

  private static List<List<InternalRow>> commitsOf(FileStoreTable input) throws Exception {
    InternalRowSerializer serializer = new InternalRowSerializer(input.rowType());
    List<List<InternalRow>> commits = new ArrayList<>();
    for (long id = 1; id <= input.snapshotManager().latestSnapshotId(); id++) {
      var range = Map.of("incremental-between", (id - 1) + "," + id);
      List<InternalRow> rows = new ArrayList<>();
      input
          .newRead()
          .createReader(input.copy(range).newScan().plan())
          .forEachRemaining(row -> rows.add(serializer.toBinaryRow(row).copy()));
      commits.add(rows);
    }
    return commits;
  }

  /** As a streaming job would: a writer for each core, which keeps its lookup files. */
  private static void upsert(FileStoreTable table, List<List<InternalRow>> commits, String scratch)
      throws Exception {
    StreamWriteBuilder builder = table.newStreamWriteBuilder();
    int count = Runtime.getRuntime().availableProcessors();
    try (IOManager io = IOManager.create(scratch);
        StreamTableCommit commit = builder.newCommit()) {
      List<StreamTableWrite> writers = new ArrayList<>();
      for (int share = 0; share < count; share++) {
        writers.add(builder.newWrite());
        writers.get(share).withIOManager(io);
      }
      for (int next = 0; next < commits.size(); next++) {
        int id = next;
        commit.commit(
            id,
            IntStream.range(0, count)
                .parallel()
                .mapToObj(share -> writeShare(writers.get(share), commits.get(id), share, count, id))
                .flatMap(List::stream)
                .toList());
      }
      for (StreamTableWrite writer : writers) {
        writer.close();
      }
    }
  }

  private static List<CommitMessage> writeShare(
      StreamTableWrite writer, List<InternalRow> rows, int share, int count, long id) {
    try {
      for (InternalRow row : rows) {
        int bucket = writer.getBucket(row);
        if (bucket % count == share) {
          writer.write(row, bucket);
        }
      }
      return writer.prepareCommit(true, id);
    } catch (Exception error) {
      throw new IllegalStateException(error);
    }
  }

  private static FileStoreTable open(String directory) {
    return FileStoreTableFactory.create(LocalFileIO.create(), new Path(directory));
  }
}
