import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.BlobDescriptor;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.utils.UriReader;

/** Blobs as bytes: their content, or a serialized descriptor. */
final class Blobs {
  /** What follows the version in the descriptor of a blob, and in that of a video's frame. */
  private static final Set<String> MAGICS = Set.of("CSEDBOLB", "MRFOEDIV");

  private Blobs() {}

  static Blob parse(byte[] bytes) {
    if (bytes.length < 9 || !MAGICS.contains(new String(bytes, 1, 8, ISO_8859_1))) {
      return Blob.fromData(bytes);
    }
    return Blob.fromDescriptor(
        UriReader.fromFile(LocalFileIO.create()), BlobDescriptor.deserialize(bytes));
  }

  /** Replaces each blob that {@link Values#toJson} has left in a value with its bytes. */
  static Object resolve(Object json, boolean asDescriptor) {
    if (json instanceof Blob blob) {
      return Values.bytes(asDescriptor ? blob.toDescriptor().serialize() : blob.toData());
    }
    if (json instanceof List<?> items) {
      return items.stream().map(item -> resolve(item, asDescriptor)).toList();
    }
    if (json instanceof Map<?, ?> members) {
      Map<Object, Object> resolved = new LinkedHashMap<>();
      members.forEach((name, member) -> resolved.put(name, resolve(member, asDescriptor)));
      return resolved;
    }
    return json;
  }
}
