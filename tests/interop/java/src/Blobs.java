import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.data.Blob;
import org.apache.paimon.data.BlobDescriptor;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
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

  /** Returns the paths in a data file's list of packs. Only Paimon 2 has it, hence reflection. */
  static List<String> packsNamedIn(String file) throws ReflectiveOperationException {
    Object references =
        Class.forName("org.apache.paimon.blob.ManagedBlobReferenceFile")
            .getMethod("read", FileIO.class, Path.class)
            .invoke(null, LocalFileIO.create(), new Path(file));
    return ((List<?>) references).stream().map(Object::toString).toList();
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
