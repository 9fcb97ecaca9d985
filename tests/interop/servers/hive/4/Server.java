import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.Map;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.conf.MetastoreConf;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.hive.metastore.txn.service.AcidHouseKeeperService;

/** The metastore of Hive 4. */
public final class Server {
  private static final String PACKAGE = "org.apache.hadoop.hive.metastore.";

  private Server() {}

  /** Creates the database from the script that is its argument. */
  public static void main(String[] arguments) throws Exception {
    String script = Files.readString(Path.of(arguments[0])).replaceAll("--.*", "").strip();
    try (var database = DriverManager.getConnection(Metastore.DATABASE + ";create=true")) {
      for (String statement : script.split(";")) {
        database.createStatement().execute(statement);
      }
    }
    Metastore.closeDatabase();
  }

  static void serve(int port, Map<String, String> settings) throws Throwable {
    Configuration conf = MetastoreConf.newMetastoreConf();
    conf.set("metastore.thrift.bind.host", "127.0.0.1");
    conf.set("metastore.expression.proxy", PACKAGE + "DefaultPartitionExpressionProxy");
    conf.set("metastore.task.threads.always", PACKAGE + "events.EventCleanerTask");
    conf.set("metastore.hmshandler.proxy", OneCallAtATime.class.getName());
    Metastore.commonSettings().forEach(conf::set);
    settings.forEach(conf::set);
    // Most of Hive's background tasks need the rest of Hive, so we run the one that expires locks.
    if (settings.containsKey("test.expires.locks")) {
      AcidHouseKeeperService houseKeeper = new AcidHouseKeeperService();
      houseKeeper.setConf(conf);
      Executors.newScheduledThreadPool(1).scheduleWithFixedDelay(houseKeeper, 1, 1, SECONDS);
    }
    HiveMetaStore.startMetaStore(port, HadoopThriftAuthBridge.getBridge(), conf);
  }

  /**
   * On Derby, Hive 4 deadlocks when two calls about locks overlap: one waits for a row while it
   * holds a mutex that the row's owner needs.
   */
  public static final class OneCallAtATime extends RetryingHMSHandler {
    public OneCallAtATime(Configuration conf, IHMSHandler handler, boolean isLocal)
        throws MetaException {
      super(conf, handler, isLocal);
    }

    @Override
    public synchronized Object invoke(Object proxy, Method method, Object[] arguments)
        throws Throwable {
      return super.invoke(proxy, method, arguments);
    }
  }
}
