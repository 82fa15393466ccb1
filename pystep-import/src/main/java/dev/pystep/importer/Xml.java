package dev.pystep.importer;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/** An element of a saved transformation. */
record Xml(Element element) {
    /** Without namespaces, since Pentaho uses a prefix that it never declares; and without a DTD, so without entities. */
    static Xml parse(byte[] bytes) throws IOException {
        try {
            DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            factory.setAttribute("jdk.xml.maxElementDepth", "200");
            DocumentBuilder builder = factory.newDocumentBuilder();
            builder.setErrorHandler(new DefaultHandler());
            return new Xml(builder.parse(new ByteArrayInputStream(bytes)).getDocumentElement());
        } catch (SAXException | ParserConfigurationException e) {
            throw new IOException("it is not XML of the kind that Kettle and Hop save: " + e.getMessage(), e);
        }
    }

    /** The elements at a path such as {@code fields/field}. Each part is a regular expression. */
    List<Xml> all(String path) {
        String[] parts = path.split("/", 2);
        List<Xml> found = new ArrayList<>();
        for (Node node = element.getFirstChild(); node != null; node = node.getNextSibling()) {
            if (node instanceof Element child && child.getTagName().matches(parts[0])) {
                found.addAll(parts.length == 1 ? List.of(new Xml(child)) : new Xml(child).all(parts[1]));
            }
        }
        return found;
    }

    List<String> texts(String path) {
        return all(path).stream().map(each -> each.element.getTextContent()).toList();
    }

    /** Empty if there is none. */
    String text(String path) {
        return texts(path).stream().findFirst().orElse("");
    }

    boolean isOn(String path) {
        return text(path).matches("(?i)y|true");
    }
}
