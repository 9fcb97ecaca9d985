import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.paimon.shade.org.apache.datasketches.hll.HllSketch;
import org.apache.paimon.shade.org.apache.datasketches.memory.Memory;
import org.apache.paimon.shade.org.apache.datasketches.theta.Sketches;
import org.apache.paimon.shade.org.roaringbitmap.RoaringBitmap;
import org.apache.paimon.shade.org.roaringbitmap.longlong.Roaring64Bitmap;
import org.apache.paimon.utils.HllSketchUtil;
import org.apache.paimon.utils.ThetaSketch;

/**
 * Makes and describes the values of the aggregate functions rbm32, rbm64, hll_sketch and
 * theta_sketch, with the libraries in Paimon's bundle. It answers each line of JSON with one.
 */
public class SerializedSets {
    public static void main(String[] arguments) throws IOException {
        ObjectMapper json = new ObjectMapper();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            JsonNode request = json.readTree(line);
            String function = request.get("function").asText();
            Object result =
                    request.get("command").asText().equals("make")
                            ? HexFormat.of().formatHex(make(function, request))
                            : describe(function, HexFormat.of().parseHex(request.get("hex").asText()));
            System.out.println(json.writeValueAsString(Map.of("result", result)));
        }
    }

    private static byte[] make(String function, JsonNode request) throws IOException {
        long[] numbers = numbersOf(request.get("added"));
        int[] lowBits = Arrays.stream(numbers).mapToInt(number -> (int) number).toArray();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        switch (function) {
            case "hll_sketch":
                return HllSketchUtil.sketchOf(lowBits);
            case "theta_sketch":
                return ThetaSketch.sketchOf(lowBits);
            case "rbm32":
                RoaringBitmap narrow = RoaringBitmap.bitmapOf(lowBits);
                if (numbers.length % 2 == 0) narrow.runOptimize();
                narrow.serialize(new DataOutputStream(bytes));
                return bytes.toByteArray();
            default:
                Roaring64Bitmap wide = Roaring64Bitmap.bitmapOf(numbers);
                // Removals leave free slots, and nodes with fewer children than they were made for.
                for (long number : numbersOf(request.get("removed"))) wide.removeLong(number);
                if (numbers.length % 2 == 0) wide.runOptimize();
                wide.serialize(new DataOutputStream(bytes));
                return bytes.toByteArray();
        }
    }

    /** The estimate of a sketch, or the count and a hash of a bitmap's numbers. */
    private static Object describe(String function, byte[] bytes) throws IOException {
        switch (function) {
            case "hll_sketch":
                // Unlike the plain estimate, this one does not depend on the order of the unions.
                return Math.round(HllSketch.heapify(bytes).getCompositeEstimate());
            case "theta_sketch":
                return Math.round(Sketches.wrapSketch(Memory.wrap(bytes)).getEstimate());
            case "rbm32":
                RoaringBitmap narrow = new RoaringBitmap();
                narrow.deserialize(ByteBuffer.wrap(bytes));
                return List.of(narrow.getLongCardinality(), Arrays.hashCode(narrow.toArray()));
            default:
                Roaring64Bitmap wide = new Roaring64Bitmap();
                wide.deserialize(new DataInputStream(new ByteArrayInputStream(bytes)));
                // A lookup follows the tree's key bytes, which a scan passes over.
                long[] found = Arrays.stream(wide.toArray()).filter(wide::contains).toArray();
                return List.of(wide.getLongCardinality(), Arrays.hashCode(found));
        }
    }

    private static long[] numbersOf(JsonNode array) {
        long[] numbers = new long[array.size()];
        Arrays.setAll(numbers, i -> array.get(i).asLong());
        return numbers;
    }
}
