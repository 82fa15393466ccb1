package dev.pystep.hop;

import dev.pystep.spi.Option;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hop.core.Const;
import org.apache.hop.core.Props;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.ui.core.PropsUi;
import org.apache.hop.ui.core.widget.ColumnInfo;
import org.apache.hop.ui.core.widget.TableView;
import org.apache.hop.ui.core.widget.TextVar;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.custom.CTabItem;
import org.eclipse.swt.layout.GridData;
import org.eclipse.swt.layout.GridLayout;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Text;
import org.jspecify.annotations.Nullable;

/** A tab of labelled controls. Each one shows a setting, and can write it into a copy of the settings. */
final class Form {
    final Composite panel;
    private final IVariables variables;
    private final List<Consumer<PythonMeta>> writers;

    Form(CTabFolder tabs, String title, IVariables variables, List<Consumer<PythonMeta>> writers) {
        this.variables = variables;
        this.writers = writers;
        panel = look(new Composite(tabs, SWT.NONE));
        panel.setLayout(new GridLayout(4, false));
        CTabItem tab = new CTabItem(tabs, SWT.NONE);
        tab.setText(title);
        tab.setControl(panel);
    }

    static <T extends Control> T look(T control) {
        PropsUi.setLook(control);
        return control;
    }

    private void label(String text, int columns) {
        Label label = look(new Label(panel, SWT.NONE));
        label.setText(text);
        label.setLayoutData(new GridData(SWT.BEGINNING, SWT.CENTER, false, false, columns, 1));
    }

    private static GridData share(int columns, int height, boolean grows) {
        GridData data = new GridData(SWT.FILL, grows ? SWT.FILL : SWT.CENTER, true, grows, columns, 1);
        data.widthHint = 200;
        data.heightHint = height;
        return data;
    }

    /** Adds the control that suits the option's type. */
    void option(Option<?> option, String value) {
        BiConsumer<PythonMeta, String> set = (meta, text) -> meta.set(option, text);
        Control control =
                switch (option.type()) {
                    case BOOLEAN -> {
                        boolean byDefault = Boolean.parseBoolean(option.defaultValue());
                        yield check(
                                option.label(),
                                value.isEmpty() ? byDefault : Boolean.parseBoolean(value),
                                (meta, isOn) -> set.accept(meta, isOn == byDefault ? "" : isOn.toString()));
                    }
                    case CHOICE -> choice(option.label(), option.choiceValues(), value, set);
                    case LIST, LIST_OR_PAIRS -> lines(option.label() + "\n(one a line)", value, set);
                    case PAIRS -> lines(option.label() + "\n(" + option.valueName() + ", one a line)", value, set);
                    default -> text(option.label(), value, set);
                };
        control.setToolTipText(option.help());
    }

    /** Adds a box that offers Hop's variables. */
    Control text(String label, @Nullable String value, BiConsumer<PythonMeta, String> set) {
        label(label, 1);
        TextVar box = look(new TextVar(variables, panel, SWT.SINGLE | SWT.BORDER));
        box.setText(Const.NVL(value, ""));
        box.setLayoutData(share(1, SWT.DEFAULT, false));
        writers.add(meta -> set.accept(meta, box.getText()));
        return box;
    }

    private Control lines(String label, String value, BiConsumer<PythonMeta, String> set) {
        label(label, 1);
        Text box = multiline(panel, value, set);
        box.setLayoutData(share(1, 40, false));
        return box;
    }

    private Text multiline(Composite parent, @Nullable String value, BiConsumer<PythonMeta, String> set) {
        Text box = look(new Text(parent, SWT.MULTI | SWT.BORDER | SWT.V_SCROLL | SWT.H_SCROLL));
        box.setText(Const.NVL(value, ""));
        writers.add(meta -> set.accept(meta, box.getText()));
        return box;
    }

    CTabFolder codeTabs() {
        CTabFolder tabs = new CTabFolder(panel, SWT.BORDER);
        PropsUi.setLook(tabs, Props.WIDGET_STYLE_TAB);
        tabs.setLayoutData(share(4, 280, true));
        return tabs;
    }

    void code(CTabFolder tabs, String title, @Nullable String value, BiConsumer<PythonMeta, String> set) {
        Text box = multiline(tabs, value, set);
        PropsUi.setLook(box, Props.WIDGET_STYLE_FIXED);
        CTabItem tab = new CTabItem(tabs, SWT.NONE);
        tab.setText(title);
        tab.setControl(box);
        tabs.setSelection(0);
    }

    private Control choice(String label, List<String> choices, String value, BiConsumer<PythonMeta, String> set) {
        label(label, 1);
        Combo box = look(new Combo(panel, SWT.DROP_DOWN));
        box.setItems(Stream.concat(Stream.of(""), choices.stream()).toArray(String[]::new));
        box.setText(value);
        box.setLayoutData(share(1, SWT.DEFAULT, false));
        writers.add(meta -> set.accept(meta, box.getText()));
        return box;
    }

    Button check(String label, boolean value, BiConsumer<PythonMeta, Boolean> set) {
        Button box = look(new Button(panel, SWT.CHECK));
        box.setText(label);
        box.setSelection(value);
        box.setLayoutData(share(2, SWT.DEFAULT, false));
        writers.add(meta -> set.accept(meta, box.getSelection()));
        return box;
    }

    TableView table(
            String label, List<ColumnInfo> columns, Stream<String[]> rows, BiConsumer<PythonMeta, List<String[]>> set) {
        label(label, 4);
        TableView table = new TableView(
                variables,
                panel,
                SWT.BORDER | SWT.FULL_SELECTION | SWT.MULTI,
                columns.toArray(ColumnInfo[]::new),
                1,
                null,
                PropsUi.getInstance());
        table.setLayoutData(share(4, 130, true));
        fill(table, rows);
        writers.add(meta -> set.accept(
                meta,
                table.getNonEmptyItems().stream()
                        .map(item -> IntStream.rangeClosed(1, columns.size())
                                .mapToObj(item::getText)
                                .toArray(String[]::new))
                        .toList()));
        return table;
    }

    static void fill(TableView table, Stream<String[]> rows) {
        table.removeAll();
        rows.forEach(cells ->
                table.add(Stream.of(cells).map(cell -> Const.NVL(cell, "")).toArray(String[]::new)));
        table.optimizeTableView();
        IntStream.rangeClosed(1, table.getColumns().length)
                .forEach(at -> table.table.getColumn(at).setWidth(220));
    }
}
