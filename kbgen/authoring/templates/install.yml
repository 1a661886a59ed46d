      - name: Install kbgen
        run: |
          pip install <<place>>
