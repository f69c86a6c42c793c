package shop;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Never closes its connections, and H2 keeps each one's database in direct buffers. */
public class Orders {
  static final List<Connection> OPEN = new ArrayList<>();

  static void lookUp() throws SQLException {
    Connection connection = DriverManager.getConnection("jdbc:h2:nioMemFS:orders" + OPEN.size() + ";WRITE_DELAY=0");
    OPEN.add(connection);
    connection.createStatement().execute("CREATE TABLE t AS SELECT SPACE(900000); CHECKPOINT");
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 3; i++) lookUp();
    System.out.println("ready");
    System.in.read();
  }
}
