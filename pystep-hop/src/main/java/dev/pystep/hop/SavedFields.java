package dev.pystep.hop;

import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hop.core.xml.XmlHandler;
import org.w3c.dom.Node;

/** Saves and loads an object's public fields under their names, which Hop itself does only through a getter and a setter for each. */
final class SavedFields {
    private SavedFields() {}

    private static List<Field> fieldsOf(Object object) {
        return Stream.of(object.getClass().getFields())
                .filter(field -> field.getDeclaringClass() == object.getClass())
                .toList();
    }

    private static String tagOf(Field field) {
        return field.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
    }

    /** A list's name is a plural. */
    private static String itemOf(String list) {
        return list.substring(0, list.length() - 1);
    }

    /** The field that is saved under this tag, if there is one. */
    static Optional<Field> withTag(Object object, String tag) {
        return fieldsOf(object).stream()
                .filter(field -> tagOf(field).equals(tag))
                .findAny();
    }

    static String xmlOf(Object object) throws ReflectiveOperationException {
        StringBuilder xml = new StringBuilder();
        for (Field field : fieldsOf(object)) {
            String tag = tagOf(field);
            Object value = field.get(object);
            if (value instanceof List<?> items) {
                xml.append(XmlHandler.openTag(tag));
                for (Object item : items) {
                    xml.append(XmlHandler.openTag(itemOf(tag)))
                            .append(xmlOf(item))
                            .append(XmlHandler.closeTag(itemOf(tag)));
                }
                xml.append(XmlHandler.closeTag(tag));
            } else {
                xml.append(
                        value instanceof Boolean isOn
                                ? XmlHandler.addTagValue(tag, isOn)
                                : XmlHandler.addTagValue(tag, (String) value));
            }
        }
        return xml.toString();
    }

    static void load(Node node, Object object) throws ReflectiveOperationException {
        for (Field field : fieldsOf(object)) {
            String tag = tagOf(field);
            if (field.getGenericType() instanceof ParameterizedType list) {
                List<Object> items = new ArrayList<>();
                for (Node each : XmlHandler.getNodes(XmlHandler.getSubNode(node, tag), itemOf(tag))) {
                    items.add(((Class<?>) list.getActualTypeArguments()[0])
                            .getConstructor()
                            .newInstance());
                    load(each, items.get(items.size() - 1));
                }
                field.set(object, items);
                continue;
            }
            String text = XmlHandler.getTagValue(node, tag);
            if (text != null) {
                field.set(object, field.getType() == boolean.class ? (Object) text.equalsIgnoreCase("Y") : text);
            }
        }
    }
}
