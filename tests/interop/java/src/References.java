import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.Snapshot;
import org.apache.paimon.consumer.Consumer;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.tag.Tag;
import org.apache.paimon.utils.Pair;

/** The commands for tags, branches and streaming jobs, and for the expiry they protect files from. */
final class References {
  private References() {}

  /** The request has {@code name}, {@code snapshot}, and {@code seconds} to keep it or null. */
  static Object createTag(FileStoreTable table, JsonNode request) {
    Duration retained =
        request.hasNonNull("seconds") ? Duration.ofSeconds(request.get("seconds").asLong()) : null;
    table.createTag(request.get("name").asText(), request.get("snapshot").asLong(), retained);
    return null;
  }

  static Object deleteTag(FileStoreTable table, String name) {
    table.deleteTag(name);
    return null;
  }

  /** Describes each tag. Its time of creation is a wall clock, in ISO form. */
  static Map<String, Object> tags(FileStoreTable table) {
    Map<String, Object> tags = new TreeMap<>();
    for (Pair<Tag, String> named : table.tagManager().tagObjects()) {
      Tag tag = named.getLeft();
      Duration retained = tag.getTagTimeRetained();
      Map<String, Object> out = new LinkedHashMap<>();
      out.put("snapshot_id", tag.id());
      out.put("seconds_retained", retained == null ? null : retained.getSeconds());
      out.put("created", tag.getTagCreateTime() == null ? null : tag.getTagCreateTime().toString());
      tags.put(named.getRight(), out);
    }
    return tags;
  }

  /** The request has {@code name}, and the {@code tag} to start from or null. */
  static Object createBranch(FileStoreTable table, JsonNode request) {
    String name = request.get("name").asText();
    if (request.hasNonNull("tag")) {
      table.createBranch(name, request.get("tag").asText());
    } else {
      table.createBranch(name);
    }
    return null;
  }

  static Object fastForward(FileStoreTable table, String branch) {
    table.fastForward(branch);
    return null;
  }

  /** The request has the consumer's {@code name}, and the {@code snapshot} that it reads next. */
  static Object setConsumer(FileStoreTable table, JsonNode request) {
    Consumer position = new Consumer(request.get("snapshot").asLong());
    table.consumerManager().resetConsumer(request.get("name").asText(), position);
    return null;
  }

  /** Returns the identifier of that user's latest commit, at which a restarted job looks. */
  static Long lastIdentifier(FileStoreTable table, String user) {
    return table
        .snapshotManager()
        .latestSnapshotOfUser(user)
        .map(Snapshot::commitIdentifier)
        .orElse(null);
  }

  /** Keeps the latest snapshot alone, and returns how many were deleted. */
  static int expireSnapshots(FileStoreTable table) {
    ExpireConfig latest = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build();
    return table.newExpireSnapshots().config(latest).expire();
  }
}
