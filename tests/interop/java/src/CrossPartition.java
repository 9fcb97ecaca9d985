import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.BiConsumer;
import org.apache.paimon.crosspartition.GlobalIndexAssigner;
import org.apache.paimon.crosspartition.IndexBootstrap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.reader.RecordReaderIterator;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableWrite;

/** Writes to a table whose keys cross partitions, as an engine's job with one assigner does. */
final class CrossPartition {
  private CrossPartition() {}

  /** Only Paimon 2 has this way to open the assigner, hence reflection. */
  static void write(
      FileStoreTable table, BatchTableWrite write, IOManager io, List<InternalRow> rows)
      throws Exception {
    BiConsumer<InternalRow, Integer> collector =
        (row, bucket) -> {
          try {
            write.write(row, bucket);
          } catch (Exception failure) {
            throw new IllegalStateException(failure);
          }
        };
    Method open =
        GlobalIndexAssigner.class.getMethod(
            "open",
            long.class,
            ExecutorService.class,
            IOManager.class,
            int.class,
            int.class,
            BiConsumer.class);
    try (GlobalIndexAssigner assigner = new GlobalIndexAssigner(table)) {
      open.invoke(assigner, 0L, null, io, 1, 0, collector);
      try (var keys = new RecordReaderIterator<>(new IndexBootstrap(table).bootstrap(1, 0))) {
        while (keys.hasNext()) {
          assigner.bootstrapKey(keys.next());
        }
      }
      assigner.endBoostrap(false);
      for (InternalRow row : rows) {
        assigner.processInput(row);
      }
    }
  }
}
