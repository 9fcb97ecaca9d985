import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.data.variant.GenericVariant;

/** Decodes a variant with Paimon's own class: as JSON, and each field of an object by its key. */
public final class Variants {
  public static void main(String[] arguments) throws Exception {
    ObjectMapper mapper = new ObjectMapper();
    PrintStream replies = new PrintStream(System.out, true, UTF_8);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      JsonNode request = mapper.readTree(line);
      GenericVariant variant =
          new GenericVariant(
              HexFormat.of().parseHex(request.get("value").asText()),
              HexFormat.of().parseHex(request.get("metadata").asText()));
      Map<String, String> found = new TreeMap<>();
      for (JsonNode key : request.get("keys")) {
        GenericVariant field = variant.getFieldByKey(key.asText());
        found.put(key.asText(), field == null ? null : field.toJson(ZoneOffset.UTC));
      }
      replies.println(
          mapper.writeValueAsString(
              Map.of("result", List.of(variant.toJson(ZoneOffset.UTC), found))));
    }
  }
}
