import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.TableRead;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.Range;

/** The command that reads rows. */
final class Reads {
  private Reads() {}

  /**
   * Reads a table. The request has {@code options} that override the table's, such as {@code
   * scan.snapshot-id}; {@code columns}, which may name {@code _ROW_ID}, or null; {@code row_ids},
   * ascending, or null; and {@code where}, null or {@code [column, operator, literal...]}. The
   * filter always prunes partitions, buckets, files, row groups and pages, but is applied to the
   * remaining rows only if {@code exact} is true. With {@code keys}, the last of {@code columns} is
   * a shredded map, which comes as a ROW of those keys' values.
   */
  static List<Object> rows(Table table, JsonNode request) throws IOException {
    for (Map.Entry<String, JsonNode> option : request.get("options").properties()) {
      table = table.copy(Map.of(option.getKey(), option.getValue().asText()));
    }
    ReadBuilder builder = table.newReadBuilder();
    if (request.hasNonNull("columns")) {
      RowType all = SpecialFields.rowTypeWithRowId(table.rowType());
      RowType chosen = all.project(Values.names(request.get("columns")));
      builder.withReadType(
          request.has("keys") ? selectKeys(chosen, Values.names(request.get("keys"))) : chosen);
    }
    if (request.hasNonNull("row_ids")) {
      List<Long> ids = new ArrayList<>();
      request.get("row_ids").forEach(id -> ids.add(id.asLong()));
      builder.withRowRanges(Range.toRanges(ids));
    }
    if (request.hasNonNull("where")) {
      builder.withFilter(predicate(table.rowType(), request.get("where")));
    }
    TableRead read = builder.newRead();
    if (request.get("exact").asBoolean()) {
      read = read.executeFilter();
    }
    RowType type = builder.readType();
    boolean asDescriptor = Boolean.parseBoolean(table.options().get("blob-as-descriptor"));
    List<Object> rows = new ArrayList<>();
    read.createReader(builder.newScan().plan())
        .forEachRemaining(row -> rows.add(Blobs.resolve(Values.toJson(row, type), asDescriptor)));
    return rows;
  }

  /** Spells out the marker, since Paimon 1 lacks the class that makes it. */
  private static RowType selectKeys(RowType type, List<String> keys) {
    List<DataField> fields = new ArrayList<>(type.getFields());
    DataField map = fields.remove(fields.size() - 1);
    RowType.Builder values = RowType.builder();
    for (int i = 0; i < keys.size(); i++) {
      values.field("key" + i, ((MapType) map.type()).getValueType().copy(true));
    }
    String marker = "__PAIMON_MAP_SELECTED_KEYS:" + String.join(";", keys);
    fields.add(map.newType(values.build()).newDescription(marker));
    return new RowType(fields);
  }

  private static Predicate predicate(RowType type, JsonNode where) {
    PredicateBuilder builder = new PredicateBuilder(type);
    int column = type.getFieldIndex(where.get(0).asText());
    List<Object> literals = new ArrayList<>();
    for (int i = 2; i < where.size(); i++) {
      literals.add(Values.fromJson(where.get(i), type.getTypeAt(column)));
    }
    Object literal = literals.isEmpty() ? null : literals.get(0);
    return switch (where.get(1).asText()) {
      case "=" -> builder.equal(column, literal);
      case "<>" -> builder.notEqual(column, literal);
      case "<" -> builder.lessThan(column, literal);
      case "<=" -> builder.lessOrEqual(column, literal);
      case ">" -> builder.greaterThan(column, literal);
      case ">=" -> builder.greaterOrEqual(column, literal);
      case "is null" -> builder.isNull(column);
      case "is not null" -> builder.isNotNull(column);
      case "in" -> builder.in(column, literals);
      case "not in" -> builder.notIn(column, literals);
      case "between" -> builder.between(column, literal, literals.get(1));
      case "starts with" -> builder.startsWith(column, literal);
      case "ends with" -> builder.endsWith(column, literal);
      case "contains" -> builder.contains(column, literal);
      case "like" -> builder.like(column, literal);
      default -> throw new IllegalArgumentException("Unknown operator in " + where);
    };
  }
}
