# Writes a JUnit report of `cases` cases as Surefire does: suites of 100 with properties, a log for
# one case in four, and in each suite one skip and one failure with a stack trace.
function write_case(class, n,    frame) {
    printf "    <testcase name=\"keepsTheTotalWhenAnOrderIsChanged[%d]\" classname=\"%s\" time=\"0.%03d\"", n, class, n % 997
    if (n % 100 == 1) {
        print ">\n      <failure message=\"expected: &lt;42&gt; but was: &lt;41&gt;\" type=\"java.lang.AssertionError\">"
        for (frame = 1; frame <= 30; frame++)
            printf "\tat %s.step%d(OrderServiceTest.java:%d)\n", class, frame, frame * 7
        print "      </failure>\n    </testcase>"
    } else if (n % 100 == 2) {
        print ">\n      <skipped message=\"needs a database\"/>\n    </testcase>"
    } else if (n % 4 == 0) {
        printf ">\n      <system-out><![CDATA["
        for (frame = 1; frame <= 4; frame++)
            printf "12:00:%02d.120 [main] INFO  com.example.shop.OrderService - order %d <pending> moved to step %d\n", frame, n, frame
        print "]]></system-out>\n    </testcase>"
    } else {
        print "/>"
    }
}

BEGIN {
    print "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>"
    for (suite = 0; suite < cases / 100; suite++) {
        name = "com.example.shop.orders.OrderService" suite "Test"
        printf "  <testsuite name=\"%s\" tests=\"100\" failures=\"1\" errors=\"0\" skipped=\"1\" time=\"4.2\">\n", name
        print "    <properties>\n      <property name=\"java.version\" value=\"17.0.9\"/>\n    </properties>"
        for (i = 0; i < 100; i++)
            write_case(name, suite * 100 + i)
        print "  </testsuite>"
    }
    print "</testsuites>"
}
